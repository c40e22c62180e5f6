//! The system's allocator, asked to back large buffers with huge pages, as numpy's is.
//!
//! A large call touches each buffer only a few times, so page faults and TLB misses would take half
//! of its time.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};

/// A buffer this large holds at least one whole huge page, wherever it starts.
const LARGE_BYTES: usize = 4 << 20;
const PAGE_BYTES: usize = 4096;

struct HugePages;

#[global_allocator]
static ALLOCATOR: HugePages = HugePages;

// SAFETY: every method only passes on its arguments and `System`'s result, so its contract holds.
unsafe impl GlobalAlloc for HugePages {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        advised(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        advised(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, buffer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        advised(unsafe { System.realloc(buffer, layout, size) }, size)
    }

    unsafe fn dealloc(&self, buffer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(buffer, layout) }
    }
}

#[inline]
fn advised(buffer: *mut u8, size: usize) -> *mut u8 {
    if size >= LARGE_BYTES && !buffer.is_null() {
        // All of the buffer's pages, since a partly advised mapping cannot grow in place.
        let offset = buffer.addr() % PAGE_BYTES;
        // SAFETY: this advice changes neither the contents of pages nor their protection. A kernel
        // with no huge pages, or with another page size, refuses it, which does no harm.
        unsafe {
            libc::madvise(
                buffer.wrapping_sub(offset).cast(),
                offset + size,
                libc::MADV_HUGEPAGE,
            )
        };
    }
    buffer
}
