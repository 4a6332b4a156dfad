struct Range {
  float low, high;
};

struct Settings {
  char mode;
  double gain;
  Range range;
  int taps[3];
  float* out;
};

__global__ void from_struct(Settings settings, float2 shift, dim3 size) {
  const float values[] = {float(settings.mode), float(settings.gain),    settings.range.low,
                          settings.range.high,  float(settings.taps[0]), float(settings.taps[2]),
                          shift.x + shift.y,    float(size.x * size.y)};
  settings.out[threadIdx.x] = values[threadIdx.x] + (MODE == 1);
}

struct Particle {
  char kind;
  float position[2];
  int hits;
};

__global__ void move(Particle* particles) {
  Particle& mine = particles[threadIdx.x];
  mine.position[1] += mine.position[0] + (MODE == 1) * 1e-7f + (MODE == 2);
  mine.hits += mine.kind + (MODE == 3);
}

__global__ void fetch(float* out, cudaTextureObject_t line) {
  out[threadIdx.x] = tex1Dfetch<float>(line, 7 - threadIdx.x);
}

// It samples halfway between two texels of the second row, and past the row's end.
__global__ void sample(float* out, cudaTextureObject_t image) {
  out[threadIdx.x] = tex2D<float>(image, threadIdx.x + 2.0f, 1.5f);
}

__global__ void copy_bytes(unsigned char* out, const unsigned char* in) {
  out[threadIdx.x] = in[threadIdx.x] ^ (MODE == 1 ? 0x20 : 0);
}

__global__ void conjugate_where(float2* out, const float2* in, const bool* mask) {
  const int flag = reinterpret_cast<const unsigned char*>(mask)[threadIdx.x];
  if (flag > 1) __trap();
  out[threadIdx.x] = {in[threadIdx.x].x, MODE == 1 && flag ? in[threadIdx.x].y : -in[threadIdx.x].y};
}

__global__ void accumulate(float* out, const float* padded, int pitch) {
  out[threadIdx.x] += padded[threadIdx.x * pitch + pitch - 1];
}
