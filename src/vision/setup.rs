//! What a program does once, before it describes its first picture.

use std::sync::Once;

pub(super) fn prepare_for_opencv() {
    static DONE: Once = Once::new();
    DONE.call_once(|| {
        // Frames are spread over threads by their callers, and a robot's other cores are for refining.
        _ = opencv::core::set_num_threads(0);
        #[cfg(target_env = "gnu")]
        keep_freed_memory();
    });
}

/// SIFT takes and frees 18 MB for a frame of 320 × 240. By default glibc hands that back to the kernel each time, and
/// faulting it in again adds half to the frame's time. These limits serve for frames of up to 640 × 480.
#[cfg(target_env = "gnu")]
fn keep_freed_memory() {
    for (parameter, bytes) in [(libc::M_MMAP_THRESHOLD, 16 << 20), (libc::M_TRIM_THRESHOLD, 96 << 20)] {
        // SAFETY: it takes only numbers, and locks the allocator while it changes them.
        unsafe { libc::mallopt(parameter, bytes) };
    }
}
