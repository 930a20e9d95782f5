//! The engine's symbols: ext-php-rs's bindings, and those that `build.rs` generates.

pub use ext_php_rs::ffi::*;
pub use generated::*;

#[allow(non_camel_case_types, non_upper_case_globals, clippy::undocumented_unsafe_blocks)]
mod generated {
    use ext_php_rs::ffi::*;

    include!(concat!(env!("OUT_DIR"), "/bindings.rs"));
}

pub const SUCCESS: zend_result = ZEND_RESULT_CODE_SUCCESS;
pub const FAILURE: zend_result = ZEND_RESULT_CODE_FAILURE;

/// This thread's executor globals.
#[inline]
pub fn executor() -> *mut zend_executor_globals {
    cfg_select! {
        // SAFETY: only computes an address.
        php_zts => unsafe { ext_php_rs_executor_globals() },
        _ => &raw mut executor_globals,
    }
}
