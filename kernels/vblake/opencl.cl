// One nonce at a time in each work-item: see job.h. The host defines INITIAL_STATE, SIGMA and DIGEST_MASK.

typedef struct {
  ulong message[16];
} Job;

constant uchar sigma[256] = {SIGMA};

ulong rotate_right(ulong x, int bits) { return x >> bits | x << (64 - bits); }
int place(int mix, int row) { return 4 * row + (mix + mix / 4 * row) % 4; }

void mix_words(ulong* a, ulong* b, ulong* c, ulong* d, ulong first, ulong second) {
  *a += *b + first;
  *d = rotate_right(~*d ^ *a, 60);
  *c += *d;
  *b = rotate_right(*b ^ *c, 43);
  *a += *b + second;
  *d = rotate_right(*d ^ *a, 5);
  *c += *d;
  *b = rotate_right(*b ^ *c, 18);
}

kernel void search(Job job, Launch launch, global Hits* hits) {
  const ulong nonce = nonce_of(launch, 0);
  ulong v[16] = {INITIAL_STATE};
  ulong message[16];
#pragma unroll
  for (int i = 0; i < 16; ++i) message[i] = job.message[i];
  message[7] ^= upsample(swap_bytes(nonce), 0u);
#pragma unroll
  for (int round = 0; round < 16; ++round) {
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      mix_words(v + place(i, 0), v + place(i, 1), v + place(i, 2), v + place(i, 3), message[sigma[16 * round + 2 * i]],
                message[sigma[16 * round + 2 * i + 1]]);
    }
  }
  const ulong word = DIGEST_MASK ^ v[0] ^ v[3] ^ v[6] ^ v[8] ^ v[11] ^ v[14];
  if (upsample(swap_bytes(word), swap_bytes(word >> 32)) <= launch.filter) report(launch, hits, nonce);
}
