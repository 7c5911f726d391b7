// One nonce at a time in each work-item: see midstate.h. The host defines SIGMA and DIGEST_MASK, and FP64_SUMS for the
// variant that only NVIDIA compiles.

typedef struct {
  ulong message[16];
  ulong state[16];
  ulong low_halves[16];
  ulong one;
} Job;

// Arrays stay in registers only if every index becomes a constant.
#define INLINE __attribute__((always_inline))

constant uchar sigma[256] = {SIGMA};

int place(int mix, int row) { return 4 * row + (mix + mix / 4 * row) % 4; }

#ifdef FP64_SUMS
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

// NVIDIA's compiler takes shifts and ORs at their word, so halves are split and joined in PTX.
uint2 split(ulong word) {
  uint low, high;
  __asm__("mov.b64 {%0, %1}, %2;" : "=r"(low), "=r"(high) : "l"(word));
  return (uint2)(low, high);
}

ulong join(uint low, uint high) {
  ulong word;
  __asm__("mov.b64 %0, {%1, %2};" : "=l"(word) : "r"(low), "r"(high));
  return word;
}

uint funnel(uint low, uint high, int bits) {
  __asm__("shf.r.wrap.b32 %0, %0, %1, %2;" : "+r"(low) : "r"(high), "r"(bits));
  return low;
}

// A word of the first row, which is only ever added to. Integers below 2^52 have the bits of subnormal doubles, and add
// as those do: so the FP64 pipe adds the message's low half, and its carries pile up in a word of their own. The high
// halves go to the multiplier, times a `one` that the compiler cannot see through.
typedef struct {
  uint low, high, carries;
} Sum;

Sum start_sum(ulong word) { return (Sum){split(word).x, split(word).y, 0}; }

ulong add(Sum* sum, ulong b, const Job* job, int word) {
  const uint2 low = split(as_ulong(as_double(join(sum->low, sum->carries)) + as_double(job->low_halves[word])));
  sum->carries = low.y;
  __asm__("add.cc.u32 %0, %2, %3; madc.lo.u32 %1, %1, %5, %4;"
          : "=&r"(sum->low), "+r"(sum->high)
          : "r"(low.x), "r"(split(b).x), "r"(split(b).y), "r"((uint)job->one));
  sum->high += split(job->message[word]).y;
  return join(sum->low, sum->carries * (uint)job->one + sum->high);
}
#else
uint2 split(ulong word) { return (uint2)(word, word >> 32); }
ulong join(uint low, uint high) { return upsample(high, low); }
uint funnel(uint low, uint high, int bits) { return low >> bits | high << (32 - bits); }

typedef ulong Sum;
Sum start_sum(ulong word) { return word; }
ulong add(Sum* sum, ulong b, const Job* job, int word) { return *sum += b + job->message[word]; }
#endif

// In halves, which GPUs rotate in two instructions.
ulong rotate_right(uint2 x, int bits) {
  if (bits > 32) x = x.yx;
  return join(funnel(x.x, x.y, bits % 32), funnel(x.y, x.x, bits % 32));
}

INLINE void mix_words(Job* job, Sum* sum, int round, int mix) {
  ulong* a = job->state + place(mix, 0);
  ulong* b = job->state + place(mix, 1);
  ulong* c = job->state + place(mix, 2);
  ulong* d = job->state + place(mix, 3);
  *a = add(sum, *b, job, sigma[16 * round + 2 * mix]);
  *d = rotate_right(~split(*d) ^ split(*a), 60);
  *c += *d;
  *b = rotate_right(split(*b) ^ split(*c), 43);
  *a = add(sum, *b, job, sigma[16 * round + 2 * mix + 1]);
  *d = rotate_right(split(*d) ^ split(*a), 5);
  *c += *d;
  *b = rotate_right(split(*b) ^ split(*c), 18);
}

INLINE ulong first_word_of_digest(Job job, uint nonce) {
  job.message[7] ^= upsample(swap_bytes(nonce), 0u);
  const ulong* v = job.state;
  Sum sums[4] = {start_sum(v[0]), start_sum(v[1]), start_sum(v[2]), start_sum(v[3])};
#pragma unroll
  for (int round = 0; round < 16; ++round) {
#pragma unroll
    for (int mix = 0; mix < 8; ++mix) {
      if (round > 0 || mix >= 3) mix_words(&job, &sums[mix % 4], round, mix);
    }
  }
  return DIGEST_MASK ^ v[0] ^ v[3] ^ v[6] ^ v[8] ^ v[11] ^ v[14];
}

kernel void search(Job job, Launch launch, global Hits* hits) {
#pragma unroll 1
  for (uint n = 0; n < NONCES_PER_ITEM; ++n) {
    const ulong nonce = nonce_of(launch, n);
    const ulong word = first_word_of_digest(job, nonce);
    if (upsample(swap_bytes(word), swap_bytes(word >> 32)) <= launch.filter) report(launch, hits, nonce);
  }
}
