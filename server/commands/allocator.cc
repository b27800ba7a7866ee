// jemalloc's settings, which it reads before main. MALLOC_CONF in the environment overrides them.
//
// Huge pages spare the scattered adjacency lists most of their TLB misses. Freed memory goes back
// to the kernel within a second, so that removals show against the memory limit.
extern "C" {
const char* malloc_conf = "thp:always,background_thread:true,dirty_decay_ms:1000";
}
