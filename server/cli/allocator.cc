// jemalloc's settings, which it reads before main. MALLOC_CONF in the environment overrides them.
//
// Freed memory goes back to the kernel within a second, so that removals show against the memory
// limit.
extern "C" {
const char* malloc_conf = "background_thread:true,dirty_decay_ms:1000";
}
