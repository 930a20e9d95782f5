//! Replaces the handlers of other extensions' functions.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::{mem, ptr, slice};

use super::exception::{Result, check};
use super::frame::{HEADER, contain_unwind};
use super::sys;
use super::value::Value;

type Handler = unsafe extern "C" fn(*mut sys::zend_execute_data, *mut sys::zval);
type StartupCallback = Option<unsafe extern "C" fn() -> sys::zend_result>;

static HOOKS: OnceLock<&[&FunctionHook]> = OnceLock::new();
static NEXT_STARTUP_CALLBACK: AtomicPtr<()> = AtomicPtr::new(ptr::null_mut());

/// Create one with [`function_hook`].
pub struct FunctionHook {
    function_name: &'static str,
    handler: Handler,
    /// The handler that ours replaced, which may be another extension's hook.
    original: AtomicPtr<()>,
}

/// Hooks the global function `$name`, with either or both of:
///
/// - `before: fn(arguments: &[Value]) -> Result<()>`, whose exception prevents the call;
/// - `after: fn(arguments: &[Value], result: &mut Value) -> Result<()>`, unless the call threw.
///
/// `where condition` after either names a `fn() -> bool` that must hold for it to run.
macro_rules! function_hook {
    ($name:literal $(, before: $before:path $(where $before_condition:path)?)? $(, after: $after:path $(where $after_condition:path)?)?) => {{
        use ext_php_rs::{types::Zval, zend::ExecuteData};
        use $crate::zend::FunctionHook;

        static HOOK: FunctionHook = FunctionHook::new($name, handle_call);
        extern "C" fn handle_call(call: &mut ExecuteData, result: &mut Zval) {
            HOOK.run_call(
                call,
                result,
                |_arguments| {
                    $(if true $(&& $before_condition())? { $before(_arguments)?; })?
                    Ok(())
                },
                |_arguments, _result| {
                    $(if true $(&& $after_condition())? { $after(_arguments, _result)?; })?
                    Ok(())
                },
            );
        }
        &HOOK
    }};
}
pub(crate) use function_hook;

impl FunctionHook {
    pub const fn new(
        function_name: &'static str,
        handler: extern "C" fn(&mut sys::zend_execute_data, &mut sys::zval),
    ) -> Self {
        // SAFETY: a reference has the ABI of a pointer, and the engine passes valid ones.
        let handler = unsafe { mem::transmute::<extern "C" fn(_, _), Handler>(handler) };
        Self { function_name, handler, original: AtomicPtr::new(ptr::null_mut()) }
    }

    /// Only for [`function_hook`]. The original handler runs outside `guarded`, which would cost
    /// more than most hooks do: a fatal error jumps over this frame, which then owns nothing.
    #[inline(always)]
    pub fn run_call(
        &self,
        call: &mut sys::zend_execute_data,
        result: &mut sys::zval,
        before: impl Copy + Fn(&[Value]) -> Result<()>,
        after: impl Copy + Fn(&[Value], &mut Value) -> Result<()>,
    ) {
        let (call, result) = (ptr::from_mut(call), ptr::from_mut(result));
        // SAFETY: that many arguments follow the frame's header, and live until we return. A hook
        // runs only after `replace_handlers` has stored a handler, which gets the frame that the
        // engine built for its function and leaves a value in `result`.
        unsafe {
            let get_arguments = || {
                let count = (*call).This.u2.num_args as usize;
                slice::from_raw_parts(call.cast::<Value>().add(HEADER), count)
            };
            if contain_unwind(|| before(get_arguments())).is_err() {
                return;
            }
            mem::transmute::<*mut (), Handler>(self.original.load(Ordering::Relaxed))(call, result);
            // An exception stays pending for the caller.
            let _ = check()
                .and_then(|()| contain_unwind(|| after(get_arguments(), &mut *result.cast())));
        }
    }

    /// The function's handler field, unless the function is missing or disabled.
    fn find_handler_field(&self) -> Option<*mut *mut ()> {
        let name = self.function_name;
        // SAFETY: the table exists from before module startup to after module shutdown, and holds
        // pointers to functions.
        unsafe {
            let table = (*sys::ext_php_rs_compiler_globals()).function_table;
            let entry = sys::zend_hash_str_find(table, name.as_ptr().cast(), name.len());
            let function = entry.cast::<Value>().as_ref()?.pointer::<sys::zend_function>();
            (u32::from((*function).type_) == sys::ZEND_INTERNAL_FUNCTION)
                .then(|| (&raw mut (*function).internal_function.handler).cast())
        }
    }
}

/// Extensions start in any order, so the handlers are replaced after the last one has started.
pub(super) fn install_hooks(hooks: &'static [&'static FunctionHook]) {
    HOOKS.get_or_init(|| hooks);
    // SAFETY: module startup, when no other thread runs PHP. With `dl()`, PHP has already started.
    unsafe {
        if i64::from(sys::php_get_module_initialized()) != 0 {
            return replace_handlers();
        }
        let next = ptr::replace(&raw mut sys::zend_post_startup_cb, Some(finish_startup));
        NEXT_STARTUP_CALLBACK.store(next.map_or(ptr::null_mut(), |it| it as _), Ordering::Relaxed);
    }
}

pub(super) fn uninstall_hooks() {
    for hook in HOOKS.get().copied().unwrap_or_default() {
        // SAFETY: module shutdown, when no script runs. A hook on top of ours stays in place.
        unsafe {
            if let Some(field) = hook.find_handler_field().filter(|it| **it == hook.handler as _) {
                *field = hook.original.load(Ordering::Relaxed);
            }
        }
    }
}

unsafe extern "C" fn finish_startup() -> sys::zend_result {
    // Before the next callback, since OPcache compiles calls to a handler's address.
    replace_handlers();
    let next = NEXT_STARTUP_CALLBACK.load(Ordering::Relaxed);
    // SAFETY: the callback that `install_hooks` replaced, or null.
    unsafe { mem::transmute::<*mut (), StartupCallback>(next).map_or(sys::SUCCESS, |next| next()) }
}

fn replace_handlers() {
    for hook in HOOKS.get().copied().unwrap_or_default() {
        if let Some(field) = hook.find_handler_field() {
            // SAFETY: startup, so the function is not running. Threads share it under ZTS.
            hook.original.store(unsafe { field.replace(hook.handler as _) }, Ordering::Relaxed);
        }
    }
}
