//! Watches what tree-sitter allocates, which is the only sign it gives of how large its stack is.
//!
//! This is the project's only unsafe code. Each hook takes a note and hands the call to the C library unchanged.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::ffi::c_void;
use std::sync::Once;

/// `sizeof(StackNode)` in tree-sitter's `stack.c`, on 64 bits. The test of deep nesting fails if it changes.
const STACK_NODE_BYTES: usize = 232;

thread_local! {
    static STACK_NODES: RefCell<BTreeSet<usize>> = const { RefCell::new(BTreeSet::new()) };
    static ALLOCATED: Cell<usize> = const { Cell::new(0) };
}

/// Must come before any other use of tree-sitter.
pub fn install() {
    static ONCE: Once = Once::new();
    let allocator =
        tree_sitter::Allocator { malloc: allocate, calloc: allocate_zeroed, realloc: resize, free: release };
    // SAFETY: The hooks use the C library's allocator, as tree-sitter does without them, and never return null for
    // a block that has a size. No other thread is inside tree-sitter, since each waits here first.
    ONCE.call_once(|| unsafe { tree_sitter::set_allocator(Some(allocator)) });
}

/// The size of this thread's parse stack, over all the readings of the text that the parser is trying.
pub fn stack_nodes() -> usize {
    STACK_NODES.with_borrow(BTreeSet::len)
}

/// The bytes that this thread has allocated so far, whether or not it has freed them.
pub fn allocated() -> usize {
    ALLOCATED.get()
}

unsafe extern "C" {
    safe fn malloc(size: usize) -> *mut c_void;
    safe fn calloc(count: usize, size: usize) -> *mut c_void;
    fn realloc(block: *mut c_void, size: usize) -> *mut c_void;
    fn free(block: *mut c_void);
}

extern "C" fn allocate(size: usize) -> *mut c_void {
    let block = counted(malloc(size), size);
    if size == STACK_NODE_BYTES {
        note(|nodes| nodes.insert(block.addr()));
    }
    block
}

extern "C" fn allocate_zeroed(count: usize, size: usize) -> *mut c_void {
    counted(calloc(count, size), count.saturating_mul(size))
}

unsafe extern "C" fn resize(block: *mut c_void, size: usize) -> *mut c_void {
    note(|nodes| nodes.remove(&block.addr()));
    // SAFETY: Tree-sitter passes null or a live block from these hooks.
    counted(unsafe { realloc(block, size) }, size)
}

unsafe extern "C" fn release(block: *mut c_void) {
    note(|nodes| nodes.remove(&block.addr()));
    // SAFETY: Tree-sitter passes null or a live block from these hooks.
    unsafe { free(block) }
}

fn counted(block: *mut c_void, size: usize) -> *mut c_void {
    if block.is_null() && size > 0 {
        eprintln!("tree-sitter failed to allocate {size} bytes");
        std::process::abort();
    }
    ALLOCATED.set(ALLOCATED.get().saturating_add(size));
    block
}

fn note(change: impl FnOnce(&mut BTreeSet<usize>) -> bool) {
    // A tree may be dropped while its thread ends, when the set is gone.
    let _ = STACK_NODES.try_with(|nodes| change(&mut nodes.borrow_mut()));
}
