/*
 * A stand-in for NVIDIA's driver, and for the CUDA and NCCL calls that MXNet's tree and NCCL stores
 * make. It is loaded before them, and works on host memory. It runs no kernel.
 *
 * KVBOT_GPU_LINKS holds a digit for each ordered pair of devices: the rank of their link.
 */
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_DEVICES = 8 };
enum { SUCCESS = 0, INVALID_DEVICE = 101, NO_DEVICE = 100 };
enum { NCCL_INT8 = 0, NCCL_INT32 = 2, NCCL_INT64 = 4, NCCL_HALF = 6, NCCL_FLOAT, NCCL_DOUBLE };
enum { NCCL_SUM = 0 };

/* The driver. The linker gives this every name that the library imports from the real one. */
int no_device(void) { return NO_DEVICE; }

/* CUDA's runtime. All work is done by the time its call returns, so a stream is nothing. */

static __thread int current_device;

static int is_device(int device) { return device >= 0 && device < MAX_DEVICES; }

int cudaGetDevice(int *device) {
    *device = current_device;
    return SUCCESS;
}

int cudaSetDevice(int device) {
    if (!is_device(device)) return INVALID_DEVICE;
    current_device = device;
    return SUCCESS;
}

int cudaStreamCreate(void **stream) {
    *stream = NULL;
    return SUCCESS;
}

int cudaStreamDestroy(void *stream) { return SUCCESS; }

int cudaStreamSynchronize(void *stream) { return SUCCESS; }

int cudaDeviceGetP2PAttribute(int *rank, int attribute, int from, int to) {
    const char *links = getenv("KVBOT_GPU_LINKS");
    if (!is_device(from) || !is_device(to)) return INVALID_DEVICE;
    int is_given = links && strlen(links) == MAX_DEVICES * MAX_DEVICES;
    *rank = is_given ? links[from * MAX_DEVICES + to] - '0' : 0;
    return SUCCESS;
}

/* NCCL. One thread makes each rank's call in turn, and the last of them does the work. */

struct communicator {
    int rank, size;
};

struct call {
    const void *source;
    void *target;
    size_t count;
    int type, root, is_reduction;
};

static __thread struct call calls[MAX_DEVICES];
static __thread unsigned ranks_that_called;
static __thread int group_depth;

/* MXNet ignores NCCL's results, and the real library would hang or corrupt memory. */
static void require(int condition, const char *what) {
    if (condition) return;
    fprintf(stderr, "simulated NCCL: %s\n", what);
    abort();
}

static size_t size_of(int type) {
    static const size_t sizes[] = {[NCCL_INT8] = 1,  [NCCL_INT32] = 4, [NCCL_INT64] = 8,
                                   [NCCL_HALF] = 2, [NCCL_FLOAT] = 4, [NCCL_DOUBLE] = 8};
    require(type >= 0 && type <= NCCL_DOUBLE && sizes[type], "unknown data type");
    return sizes[type];
}

/* `_Float16` would need GCC 12. */
static float from_half(uint16_t half) {
    uint32_t bits = (uint32_t)(half & 0x7fff) << 13;
    if ((half & 0x7c00) == 0x7c00) bits |= 0x7f800000;
    float value;
    memcpy(&value, &bits, sizeof value);
    value *= 0x1p112f;
    return half & 0x8000 ? -value : value;
}

static uint16_t to_half(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    uint16_t sign = (bits >> 16) & 0x8000;
    bits &= 0x7fffffff;
    if (bits >= 0x47800000) return sign | (bits > 0x7f800000 ? 0x7e00 : 0x7c00);
    if (bits < 0x38800000) {
        /* Adding a half leaves a small number's digits, rounded, in the lowest bits. */
        float shifted = (sign ? -value : value) + 0.5f;
        memcpy(&bits, &shifted, sizeof bits);
        return sign | (bits & 0x7ff);
    }
    return sign | (bits - 0x38000000 + 0xfff + ((bits >> 13) & 1)) >> 13;
}

#define SAME(value) (value)
#define SUM(Stored, Total, read, write)                                 \
    for (size_t at = 0; at < root->count; at++) {                       \
        Total total = 0;                                                \
        for (int rank = 0; rank < ranks; rank++)                        \
            total += read(((const Stored *)calls[rank].source)[at]);    \
        ((Stored *)root->target)[at] = write(total);                    \
    }                                                                   \
    break

static void reduce(const struct call *root, int ranks) {
    switch (root->type) {
        case NCCL_INT8: SUM(uint8_t, uint8_t, SAME, SAME);
        case NCCL_INT32: SUM(uint32_t, uint32_t, SAME, SAME);
        case NCCL_INT64: SUM(uint64_t, uint64_t, SAME, SAME);
        case NCCL_HALF: SUM(uint16_t, float, from_half, to_half);
        case NCCL_FLOAT: SUM(float, float, SAME, SAME);
        case NCCL_DOUBLE: SUM(double, double, SAME, SAME);
    }
}

static int join(const struct communicator *own, struct call call) {
    size_t bytes = call.count * size_of(call.type);
    require(call.root >= 0 && call.root < own->size, "the root is no rank");
    require(group_depth > 0 || own->size == 1, "one thread called for a rank outside a group");
    require(!(ranks_that_called >> own->rank & 1), "a rank called again before the others had");
    calls[own->rank] = call;
    ranks_that_called |= 1u << own->rank;
    if (ranks_that_called + 1 != 1u << own->size) return SUCCESS;

    ranks_that_called = 0;
    for (int rank = 0; rank < own->size; rank++) {
        const struct call *other = &calls[rank];
        int is_alike = other->count == call.count && other->type == call.type &&
                       other->root == call.root && other->is_reduction == call.is_reduction;
        require(is_alike, "the ranks disagree about a call");
    }
    if (call.is_reduction) reduce(&calls[call.root], own->size);
    for (int rank = 0; rank < own->size && !call.is_reduction; rank++)
        memmove(calls[rank].target, calls[call.root].source, bytes);
    return SUCCESS;
}

int ncclCommInitAll(struct communicator **communicators, int size, const int *devices) {
    require(size > 0 && size <= MAX_DEVICES, "too many devices");
    for (int rank = 0; rank < size; rank++) {
        require(is_device(devices[rank]), "no such device");
        for (int earlier = 0; earlier < rank; earlier++)
            require(devices[earlier] != devices[rank], "two ranks are on one device");
        communicators[rank] = malloc(sizeof(struct communicator));
        *communicators[rank] = (struct communicator){rank, size};
    }
    return SUCCESS;
}

int ncclCommDestroy(struct communicator *communicator) {
    free(communicator);
    return SUCCESS;
}

int ncclGroupStart(void) {
    group_depth++;
    return SUCCESS;
}

int ncclGroupEnd(void) {
    require(group_depth > 0, "a group ended that had not begun");
    require(--group_depth > 0 || !ranks_that_called, "a group ended without every rank's call");
    return SUCCESS;
}

int ncclReduce(const void *source, void *target, size_t count, int type, int operation, int root,
               struct communicator *own, void *stream) {
    require(operation == NCCL_SUM, "only sums are simulated");
    return join(own, (struct call){source, target, count, type, root, 1});
}

int ncclBcast(void *buffer, size_t count, int type, int root, struct communicator *own,
              void *stream) {
    return join(own, (struct call){buffer, buffer, count, type, root, 0});
}
