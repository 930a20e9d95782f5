//! PHP ends a fatal error with a `longjmp`, which would skip every `Drop` on its way.
//!
//! Each engine call that allocates or runs PHP code goes through [`guarded`], which catches the
//! jump and continues it as a Rust unwind. The top of the handler turns that back into the jump.

use std::ffi::c_void;
use std::panic::resume_unwind;
use std::ptr;

use super::sys;

/// The payload of an unwind that stands for PHP's jump.
pub struct Bailout;

/// Runs an engine call that may end in a fatal error. `call` must own nothing that needs a drop,
/// and must not panic.
#[inline(always)]
pub fn guarded<R, F: FnOnce() -> R>(call: F) -> R {
    unsafe extern "C" fn run<R, F: FnOnce() -> R>(state: *const c_void) -> *const c_void {
        // SAFETY: the pair below, which outlives this call.
        let (call, result) = unsafe { &mut *state.cast_mut().cast::<(Option<F>, Option<R>)>() };
        *result = call.take().map(|call| call());
        ptr::null()
    }

    let mut state = (Some(call), None);
    // SAFETY: `zend_try` around `run`. ext-php-rs's own wrapper costs as much as a small method.
    unsafe {
        sys::ext_php_rs_zend_try_catch(run::<R, F>, (&raw mut state).cast(), &mut ptr::null_mut())
    };
    state.1.unwrap_or_else(|| resume_unwind(Box::new(Bailout)))
}
