// Stands before each OpenCL kernel of the family, after the constants of Keccak.

#define FNV_PRIME 0x01000193u
#define FNV_BASIS 0x811c9dc5u
#define FNV(a, b) ((a) * FNV_PRIME ^ (b))
#define FNV1A(a, b) (((a) ^ (b)) * FNV_PRIME)

typedef struct {
  uint header_hash[8];
} Job;

constant ulong kRoundConstants[24] = {ROUND_CONSTANTS};

// Keccak-f[1600] with LANE as ulong, and Keccak-f[800] with uint.
void permute(LANE* state) {
  const int rho[25] = {RHO};
#pragma unroll 1
  for (int round = 0; round < (sizeof(LANE) == 8 ? 24 : 22); ++round) {
    LANE parity[5];
    LANE moved[25];
#pragma unroll
    for (int x = 0; x < 5; ++x) parity[x] = state[x] ^ state[x + 5] ^ state[x + 10] ^ state[x + 15] ^ state[x + 20];
#pragma unroll
    for (int i = 0; i < 25; ++i) {
      const LANE mixed = state[i] ^ parity[(i + 4) % 5] ^ rotate(parity[(i + 1) % 5], (LANE)1);
      moved[i / 5 + (2 * (i % 5) + 3 * (i / 5)) % 5 * 5] = rotate(mixed, (LANE)(rho[i] % (8 * sizeof(LANE))));
    }
#pragma unroll
    for (int i = 0; i < 25; ++i) {
      state[i] = moved[i] ^ (~moved[i / 5 * 5 + (i + 1) % 5] & moved[i / 5 * 5 + (i + 2) % 5]);
    }
    state[0] ^= (LANE)kRoundConstants[round];
  }
}

// Replaces a message of `lanes` lanes with its digest of `digest_lanes`.
void keccak(LANE* state, int lanes, int digest_lanes) {
#pragma unroll
  for (int i = 0; i < 25; ++i) {
    if (i >= lanes) state[i] = i == lanes ? 1 : 0;
    if (i == 24 - 2 * digest_lanes) state[i] |= (LANE)0x80 << (8 * sizeof(LANE) - 8);
  }
  permute(state);
}

uint word_of(uint4 quad, int index) { return index == 0 ? quad.x : index == 1 ? quad.y : index == 2 ? quad.z : quad.w; }

// A team is `size` neighbouring work-items. The portable way for one to tell the others a word is through local
// memory: all POST it, all wait until it is POSTED, and all TAKE it. The next word needs another slot. FENCE orders
// a team's other uses of local memory.
#ifdef NVIDIA
uint shuffle_in_team(uint word, uint member, uint size) {
  uint theirs;
  asm volatile("shfl.sync.idx.b32 %0, %1, %2, %3, 0xffffffff;"
               : "=r"(theirs)
               : "r"(word), "r"(member), "r"((32 - size) << 8 | 31));
  return theirs;
}
#define POST(slot, word, member, size)
#define POSTED()
#define FENCE() asm volatile("bar.warp.sync 0xffffffff;" ::: "memory")
#define TAKE(slot, word, member, size) shuffle_in_team(word, member, size)
#else
#define POST(slot, word, member, size) \
  if (get_local_id(0) % (size) == (member) % (size)) (slot) = (word)
#define POSTED() FENCE()
#define FENCE() barrier(CLK_LOCAL_MEM_FENCE)
#define TAKE(slot, word, member, size) (slot)
#endif

// Of what will not be read again soon.
uint4 read_once(global const uint4* from) {
#ifdef NVIDIA
  uint x, y, z, w;
  asm volatile("ld.global.nc.v4.u32 {%0, %1, %2, %3}, [%4];" : "=r"(x), "=r"(y), "=r"(z), "=r"(w) : "l"(from));
  return (uint4)(x, y, z, w);
#else
  return *from;
#endif
}
