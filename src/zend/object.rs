//! PHP objects and their properties.

use std::ptr;

use super::bailout::guarded;
use super::class::Class;
use super::exception::{Result, Thrown, check, throw};
use super::string::{self, Name, name};
use super::sys;
use super::types::PhpType;
use super::value::{Array, Object, Value};

/// As `===`.
impl PartialEq for Object {
    fn eq(&self, other: &Self) -> bool {
        self.raw() == other.raw()
    }
}

impl Object {
    #[inline]
    pub(super) fn raw(&self) -> *mut sys::zend_object {
        self.0.pointer()
    }

    #[inline]
    pub fn class(&self) -> Class {
        // SAFETY: we hold a count of the object.
        Class(unsafe { (*self.raw()).ce })
    }

    /// As `$object->name ?? null` from outside the class.
    #[inline(always)]
    pub fn property(&self, name: &Name) -> Result<Value> {
        match self.public_slot(name) {
            Some(value) => Ok(value.clone()),
            None => self.read(ptr::null_mut(), name),
        }
    }

    /// An ordinary public property, found several times faster than through the engine.
    #[inline(always)]
    fn public_slot(&self, name: &Name) -> Option<&Value> {
        let class = self.class();
        // SAFETY: the table has an entry, which may be null, for each slot. The name of a
        // property that is not public is mangled, and so never matches.
        unsafe {
            let is_ordinary = ptr::eq((*self.raw()).handlers, &raw const sys::std_object_handlers);
            let declarations = class.entry().properties_info_table;
            self.slots().iter().take(16).enumerate().find_map(|(index, value)| {
                let declared = (*declarations.add(index)).as_ref()?;
                #[cfg(php84)]
                let is_ordinary = is_ordinary && declared.hooks.is_null();
                let is_it = string::bytes(declared.name) == name.text.as_bytes();
                (is_it && is_ordinary && value.kind() != sys::IS_UNDEF).then_some(value)
            })
        }
    }

    /// As `$this->name ?? null` from inside the class.
    pub fn private_property(&self, name: &Name) -> Result<Value> {
        self.read(self.class().0, name)
    }

    fn read(&self, scope: *mut sys::zend_class_entry, name: &Name) -> Result<Value> {
        let mut computed = Value::UNDEFINED;
        // SAFETY: the result points at the property or at `computed`, and is copied at once.
        let value = unsafe {
            let (object, name) = (self.raw(), name.str().raw());
            let computed = computed.as_zval_mut();
            let found = guarded(|| sys::zend_read_property_ex(scope, object, name, true, computed));
            Value::clone(&*found.cast())
        };
        check().map(|()| value)
    }

    /// The declared properties, in order. Run no PHP code while holding them.
    #[inline(always)]
    pub fn slots(&self) -> &[Value] {
        let count = self.class().entry().default_properties_count as usize;
        // SAFETY: that many values follow the object's header.
        unsafe { std::slice::from_raw_parts(self.first_slot(), count) }
    }

    #[inline]
    fn first_slot(&self) -> *mut Value {
        // SAFETY: only computes an address inside the live object.
        unsafe { (&raw mut (*self.raw()).properties_table).cast() }
    }

    /// A declared property of one of our classes. An object made without its constructor, or
    /// unserialized from altered text, may lack it.
    #[inline(always)]
    pub fn slot<T: PhpType>(&self, index: usize, name: &str) -> Result<T> {
        self.slots()[index].to().ok_or_else(|| self.uninitialized(name))
    }

    #[cold]
    pub fn uninitialized(&self, property: &str) -> Thrown {
        let property = format!("{}::${property}", self.class());
        let message =
            format!("Typed property {property} must not be accessed before initialization");
        throw(name!("Error"), message)
    }

    /// Whether a declared property has a value.
    #[inline]
    pub fn has_slot(&self, index: usize) -> bool {
        self.slots()[index].kind() != sys::IS_UNDEF
    }

    /// Sets a readonly property, or throws the engine's error if it is set.
    #[inline(always)]
    pub fn initialize(&self, index: usize, name: &Name, value: Value) -> Result<()> {
        if self.has_slot(index) {
            let (class, name) = (self.class().0, name.str().raw());
            // SAFETY: an ordinary assignment from the class's scope.
            guarded(|| unsafe {
                sys::zend_update_property_ex(class, self.raw(), name, value.as_zval());
            });
            return check();
        }
        // SAFETY: the slot exists and is empty. A whole write also clears its "unset" flag.
        unsafe { self.first_slot().add(index).write(value.without_container_tags()) };
        Ok(())
    }

    /// Changes an array property in place. `change` must run no PHP code: it returns what it
    /// takes out of the array, rather than drop it.
    pub fn update<R>(&self, index: usize, change: impl FnOnce(&mut Array) -> R) -> Option<R> {
        assert!(index < self.slots().len());
        // SAFETY: the slot exists, and without PHP code nothing else reaches it.
        Array::within(unsafe { &mut *self.first_slot().add(index) }).map(change)
    }

    /// Returns the previous array, or else `None` and changes nothing.
    pub fn replace_array(&self, index: usize, array: Array) -> Option<Array> {
        self.update(index, |previous| std::mem::replace(previous, array))
    }

    /// The values that this object keeps alive, as the cycle collector sees them. Those of a closure
    /// or a `CurlHandle` are not among its properties.
    pub fn get_referenced_values(&self) -> Vec<Value> {
        let (mut values, mut count) = (ptr::null_mut(), 0);
        // SAFETY: every object has this handler. It runs no PHP code, and lends `count` values and
        // perhaps a table, which we copy from at once.
        unsafe {
            let lend = (*(*self.raw()).handlers).get_gc.expect("a required handler");
            let table = guarded(|| lend(self.raw(), &mut values, &mut count));
            let table = (!table.is_null()).then(|| Array(Value::adopt(table, sys::IS_ARRAY)));
            let listed = (0..count as usize).map(|index| &*values.cast::<Value>().add(index));
            let values = listed.chain(table.iter().flat_map(Array::values));
            values.filter(|value| value.kind() != sys::IS_UNDEF).cloned().collect()
        }
    }

    /// The value of a backed enum's case.
    #[inline]
    pub fn backing_value(&self) -> Option<&Value> {
        self.class().is_backed_enum().then(|| &self.slots()[1])
    }

    /// Shows `read` the properties of a `stdClass`. It must run no PHP code.
    pub fn with_plain_properties<R>(&self, read: impl FnOnce(&Array) -> R) -> Option<R> {
        // SAFETY: the class is set at startup. The table is borrowed, as if it were immutable.
        unsafe {
            (self.class().0 == sys::zend_standard_class_def).then(|| {
                match (*self.raw()).properties {
                    table if table.is_null() => read(&Array::new()),
                    table => read(&Array(Value::adopt(table, sys::IS_ARRAY))),
                }
            })
        }
    }
}
