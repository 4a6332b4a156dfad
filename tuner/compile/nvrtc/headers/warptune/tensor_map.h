// Device code needs only this of <cuda.h>, whose functions NVRTC refuses.
#pragma once
typedef struct CUtensorMap_st {
  alignas(__CUDACC_VER_MAJOR__ >= 13 ? 128 : 64) unsigned long long opaque[16];
} CUtensorMap;
