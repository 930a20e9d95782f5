//! The way in from PHP: arguments, checked as for a userland method, and the way back out.

use std::any::Any;
use std::mem::ManuallyDrop;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::bailout::{Bailout, guarded};
use super::exception::{Result, Thrown, check, throw};
use super::string::{self, name};
use super::sys;
use super::types::PhpType;
use super::value::{Object, Value};

/// The size of a frame's header, in values.
pub(super) const HEADER: usize = size_of::<sys::zend_execute_data>().div_ceil(size_of::<Value>());

/// A call of one of our methods.
pub struct Frame(*mut sys::zend_execute_data);

/// Runs a method's body. No panic leaves it, and a fatal error resumes its jump from here.
#[inline(always)]
pub fn enter(
    call: &mut sys::zend_execute_data,
    result: &mut sys::zval,
    body: impl FnOnce(&Frame) -> Result<Value>,
) {
    let frame = Frame(call);
    if let Ok(value) = contain_unwind(|| body(&frame)) {
        // SAFETY: the engine hands us a null to overwrite, and takes the count.
        unsafe { std::ptr::from_mut(result).cast::<Value>().write(value) }
    }
}

/// Turns a panic into an `Error`, and resumes a fatal error's jump. The caller must own nothing.
#[inline(always)]
pub(super) fn contain_unwind<R>(body: impl FnOnce() -> Result<R>) -> Result<R> {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|payload| {
        unwound(payload);
        Err(Thrown)
    })
}

#[cold]
fn unwound(payload: Box<dyn Any + Send>) {
    let is_fatal = payload.is::<Bailout>() || {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("unknown");
        let message = format!("Internal error in {}: {text}", env!("CARGO_PKG_NAME"));
        catch_unwind(|| throw(name!("Error"), message)).is_err()
    };
    drop(payload);
    if is_fatal {
        // SAFETY: every Rust frame that owned something has unwound.
        unsafe { ext_php_rs::zend::bailout() }
    }
}

/// A parameter of the innermost running call of a userland method.
pub fn parameter_of_caller(class: &[u8], method: &[u8], index: usize) -> Option<Value> {
    // SAFETY: running frames are live and form a chain. One of userland code has a slot for each
    // parameter, and a method has a name.
    unsafe {
        let innermost = (*sys::executor()).current_execute_data.as_ref();
        let mut calls = std::iter::successors(innermost, |call| call.prev_execute_data.as_ref());
        let call = calls.find(|call| {
            call.func.as_ref().map(|function| &function.common).is_some_and(|function| {
                u32::from(function.type_) == sys::ZEND_USER_FUNCTION
                    && index < function.num_args as usize
                    && function.scope.as_ref().is_some_and(|of| string::bytes(of.name) == class)
                    && string::bytes(function.function_name) == method
            })
        })?;
        Some(Value::clone(&*std::ptr::from_ref(call).cast::<Value>().add(HEADER + index)))
    }
}

impl Frame {
    /// `$this` in its class's wrapper, borrowed from the call. Not for static methods.
    #[inline(always)]
    pub fn this<T>(&self, wrap: fn(Object) -> T) -> ManuallyDrop<T> {
        // SAFETY: a non-static method's frame holds its object, and keeps it alive.
        let this = unsafe { Value::adopt((*self.0).This.value.obj, sys::IS_OBJECT_EX) };
        ManuallyDrop::new(wrap(Object(this)))
    }

    /// The argument at `index`, or its default, or the engine's error.
    #[inline(always)]
    pub fn argument<T: PhpType>(
        &self,
        index: usize,
        default: Option<fn() -> Result<T>>,
    ) -> Result<T> {
        // SAFETY: the frame keeps the number of arguments there.
        if index >= unsafe { (*self.0).This.u2.num_args } as usize {
            return default.map_or_else(|| Err(self.missing()), |default| default());
        }
        // SAFETY: arguments follow the frame's header. The engine has filled the gaps that
        // named arguments leave.
        let given = unsafe { self.0.cast::<Value>().add(HEADER + index) };
        // SAFETY: as above.
        if let Some(exact) = unsafe { &*given }.to() {
            return Ok(exact);
        }
        self.coerce(given, index)?;
        // SAFETY: as above; coercion changed it in place.
        unsafe { &*given }.to().ok_or_else(|| self.refuse(given, index))
    }

    #[cold]
    fn missing(&self) -> Thrown {
        // SAFETY: reads only the fields that all functions have.
        guarded(|| unsafe { sys::zend_missing_arg_error(self.0) });
        Thrown
    }

    #[cold]
    fn coerce(&self, given: *mut Value, index: usize) -> Result<()> {
        // SAFETY: the caller's frame, where there is one, is live. The function declares this
        // parameter, and `given` is ours to change.
        let accepted = guarded(|| unsafe {
            let mask = (*(*(*self.0).func).common.arg_info.add(index)).type_.type_mask;
            let caller = (*self.0).prev_execute_data.as_ref().and_then(|call| call.func.as_ref());
            let strict =
                caller.is_some_and(|code| code.common.fn_flags & sys::ZEND_ACC_STRICT_TYPES != 0);
            sys::zend_verify_scalar_type_hint(mask, given.cast(), strict, false)
        });
        check()?;
        if accepted { Ok(()) } else { Err(self.refuse(given, index)) }
    }

    #[cold]
    fn refuse(&self, given: *mut Value, index: usize) -> Thrown {
        // SAFETY: the function declares this parameter.
        guarded(|| unsafe {
            let function = (*self.0).func;
            let declared = (*function).common.arg_info.add(index);
            sys::zend_verify_arg_error(function, declared.cast(), index as u32 + 1, given.cast());
        });
        Thrown
    }
}
