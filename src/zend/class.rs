//! PHP classes.

use std::fmt;

use super::bailout::guarded;
use super::string::{self, Name};
use super::sys;
use super::value::{Object, Value};

/// A loaded class. Good until the request ends.
#[derive(Clone, Copy, PartialEq)]
pub struct Class(pub(super) *mut sys::zend_class_entry);

impl Class {
    /// The class of this name, if it is loaded.
    #[inline]
    pub fn loaded(name: &Name) -> Option<Self> {
        let flags = sys::ZEND_FETCH_CLASS_NO_AUTOLOAD;
        // SAFETY: with a key and no autoloading, this is one hash lookup.
        let class = unsafe { sys::zend_lookup_class_ex(name.str().raw(), name.key().raw(), flags) };
        (!class.is_null()).then_some(Self(class))
    }

    #[inline]
    pub fn date_time_immutable() -> Self {
        // SAFETY: ext/date is part of every PHP.
        Self(unsafe { sys::php_date_get_immutable_ce() })
    }

    #[inline]
    pub(super) fn entry(&self) -> &sys::zend_class_entry {
        // SAFETY: classes are not freed before the request ends.
        unsafe { &*self.0 }
    }

    #[inline]
    pub fn name(&self) -> &[u8] {
        // SAFETY: the name lives as long as the class.
        unsafe { string::bytes(self.entry().name) }
    }

    #[inline]
    pub fn parent(self) -> Option<Self> {
        // SAFETY: a class with instances is linked, so the union holds the parent, not its name.
        let parent = unsafe { self.entry().__bindgen_anon_1.parent };
        (!parent.is_null()).then_some(Self(parent))
    }

    /// As `instanceof`.
    #[inline]
    pub fn is_a(self, name: &Name) -> bool {
        Self::loaded(name).is_some_and(|other| {
            // SAFETY: both classes are linked.
            self == other || unsafe { sys::instanceof_function_slow(self.0, other.0) }
        })
    }

    /// Its cases have a name and a value, and nothing else may implement `BackedEnum`.
    #[inline]
    pub fn is_backed_enum(self) -> bool {
        self.entry().ce_flags & sys::ZEND_ACC_ENUM != 0
            && self.entry().default_properties_count == 2
    }

    /// Panics unless this is an enum with such a case.
    pub fn get_enum_case(self, name: &Name) -> Object {
        // SAFETY: the constants of an enum are its cases, which the engine creates on first use. It
        // requires the case to exist, and keeps its own count.
        unsafe {
            let constant = sys::zend_hash_find(&self.entry().constants_table, name.str().raw());
            assert!(
                self.is_backed_enum() && !constant.is_null(),
                "{self} has no case {}",
                name.text
            );
            let case = guarded(|| sys::zend_enum_get_case(self.0, name.str().raw()));
            Object(Value::share(case, sys::IS_OBJECT_EX))
        }
    }

    #[inline]
    pub fn interface_count(self) -> u32 {
        self.entry().num_interfaces
    }
}

impl fmt::Display for Class {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        // An anonymous class's name goes on after a NUL.
        let shown = self.name().split(|byte| *byte == 0).next().unwrap_or_default();
        formatter.write_str(&String::from_utf8_lossy(shown))
    }
}
