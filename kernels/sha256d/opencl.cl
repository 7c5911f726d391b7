// One nonce at a time in each work-item: see midstate.h. The host defines INITIAL_STATE and ROUND_CONSTANTS.

typedef struct {
  uint midstate[8];
  uint tail[3];
  uint one;
} Job;

constant uint initial_state[8] = {INITIAL_STATE};
constant uint round_constants[64] = {ROUND_CONSTANTS};

uint rotate_right(uint x, int bits) { return x >> bits | x << (32 - bits); }

uint8 step_round(uint8 s, uint* w, int i) {
  if (i >= 16) {
    const uint x = w[(i - 15) % 16];
    const uint y = w[(i - 2) % 16];
    w[i % 16] += (rotate_right(x, 7) ^ rotate_right(x, 18) ^ x >> 3) + w[(i - 7) % 16] +
                 (rotate_right(y, 17) ^ rotate_right(y, 19) ^ y >> 10);
  }
  const uint t1 = round_constants[i] + w[i % 16] + s.s7 + bitselect(s.s6, s.s5, s.s4) +
                  (rotate_right(s.s4, 6) ^ rotate_right(s.s4, 11) ^ rotate_right(s.s4, 25));
  const uint t2 =
      bitselect(s.s1, s.s2, s.s0 ^ s.s1) + (rotate_right(s.s0, 2) ^ rotate_right(s.s0, 13) ^ rotate_right(s.s0, 22));
  return (uint8)(t1 + t2, s.s012, s.s3 + t1, s.s456);
}

kernel void search(Job job, Launch launch, global Hits* hits) {
  const ulong nonce = nonce_of(launch, 0);
  const uint8 midstate = vload8(0, job.midstate);
  uint w[16] = {job.tail[0], job.tail[1], job.tail[2], swap_bytes(nonce), 0x80000000, [15] = 640};
  uint8 s = midstate;
#pragma unroll
  for (int i = 0; i < 64; ++i) s = step_round(s, w, i);
  s += midstate;
  uint v[16] = {s.s0, s.s1, s.s2, s.s3, s.s4, s.s5, s.s6, s.s7, 0x80000000, [15] = 256};
  s = vload8(0, initial_state);
#pragma unroll
  for (int i = 0; i < 62; ++i) s = step_round(s, v, i);
  if (upsample(swap_bytes(s.s5 + initial_state[7]), swap_bytes(s.s4 + initial_state[6])) <= launch.filter) {
    report(launch, hits, nonce);
  }
}
