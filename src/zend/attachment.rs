//! A fixed number of values attached to a foreign object, hidden from PHP code and freed with it.

use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::ptr;

use super::bailout::guarded;
use super::class::Class;
use super::exception::Result;
use super::string::name;
use super::sys;
use super::value::{Object, Value};

thread_local! {
    /// This request's `WeakMap`, of which we own one count, or null.
    static WEAK_MAP: Cell<*mut sys::zend_object> = const { Cell::new(ptr::null_mut()) };
}

impl Object {
    /// `None` if no `N` values are attached. `access` must run no PHP code, so it returns the values
    /// that it removes. The cycle collector does not see them: none may lead back to this object.
    #[inline(always)]
    pub fn with_attachment<const N: usize, R>(
        &self,
        access: impl FnOnce(&mut [Value; N]) -> R,
    ) -> Option<R> {
        // SAFETY: nothing else reaches the values while no PHP code runs.
        unsafe { self.find_attachment().as_mut() }.map(access)
    }

    /// Like [`Self::with_attachment`], but first attaches nulls if there are no values.
    #[inline(always)]
    pub fn update_attachment<const N: usize, R>(
        &self,
        change: impl FnOnce(&mut [Value; N]) -> R,
    ) -> Result<R> {
        let mut values = self.find_attachment::<N>();
        if values.is_null() {
            values = self.create_attachment(N as u32)?.cast();
        }
        // SAFETY: `N` live values, which nothing else reaches while no PHP code runs.
        Ok(change(unsafe { &mut *values }))
    }

    #[inline(always)]
    fn find_attachment<const N: usize>(&self) -> *mut [Value; N] {
        // SAFETY: in this mode, a `WeakMap` returns its own entry or null, and neither allocates
        // nor throws for an object key. An entry is the packed list of `create_attachment`.
        let find_values = || unsafe {
            let map = ptr::NonNull::new(WEAK_MAP.get())?.as_ptr();
            let read = (*(*map).handlers).read_dimension?;
            let entry = read(map, self.0.as_zval(), sys::BP_VAR_IS as _, ptr::null_mut());
            let list = &*entry.cast::<Value>().as_ref()?.pointer::<sys::HashTable>();
            (list.nNumUsed as usize == N).then_some(list.__bindgen_anon_1.arPacked.cast())
        };
        find_values().unwrap_or_default()
    }

    /// Attaches `length` nulls, and returns the first.
    #[inline(always)]
    fn create_attachment(&self, length: u32) -> Result<*mut Value> {
        if WEAK_MAP.get().is_null() {
            create_weak_map()?;
        }
        let map = WEAK_MAP.get();
        // SAFETY: fills a new list within its capacity, and assigns it to a live `WeakMap`. That
        // takes a count of its own, so ours is not the last.
        Ok(guarded(|| unsafe {
            let table = sys::_zend_new_array(length);
            sys::zend_hash_real_init_packed(table);
            let values = (*table).__bindgen_anon_1.arPacked.cast::<Value>();
            (0..length as usize).for_each(|index| values.add(index).write(Value::NULL));
            ((*table).nNumUsed, (*table).nNumOfElements) = (length, length);
            let list = ManuallyDrop::new(Value::adopt(table, sys::IS_ARRAY_EX));
            if let Some(write) = (*(*map).handlers).write_dimension {
                write(map, self.0.as_zval(), list.as_zval());
                (*table).gc.refcount -= 1;
            }
            values
        }))
    }
}

#[cold]
fn create_weak_map() -> Result<()> {
    let map = ManuallyDrop::new(Class::load(name!("WeakMap"))?.instantiate()?);
    WEAK_MAP.set(map.raw());
    Ok(())
}

pub(super) fn release_attachments() {
    let map = WEAK_MAP.replace(ptr::null_mut());
    if !map.is_null() {
        // SAFETY: request shutdown, before the engine frees objects. This gives up our count.
        unsafe {
            sys::zval_ptr_dtor(
                ManuallyDrop::new(Value::adopt(map, sys::IS_OBJECT_EX)).as_zval_mut(),
            )
        };
    }
}

/// For a map created after request shutdown, which the engine has freed by now.
pub(super) fn forget_attachments() {
    WEAK_MAP.set(ptr::null_mut());
}
