//! As much of the Zend engine as the classes need, behind a safe interface.
//!
//! Three rules make it safe:
//!
//! - Values own a reference count and are not `Send`, so they stay alive, on PHP's thread.
//! - A `Result` is [`Thrown`] exactly when an exception is pending in the engine.
//! - A fatal error never jumps over Rust frames: see [`bailout`].

mod allocator;
mod array;
mod attachment;
mod bailout;
mod call;
mod catch_all;
mod class;
mod closure;
mod date;
mod declaration;
mod exception;
mod frame;
mod globals;
mod hook;
mod ini;
mod macros;
mod module;
mod object;
mod reference;
pub mod signals;
mod string;
mod sys;
mod termination;
mod types;
mod value;

pub use allocator::disable_thread_arenas;
pub use array::Key;
pub use call::call_function;
pub use catch_all::{catch_all, catch_throwable};
pub use class::Class;
pub use declaration::{ClassSlot, Declaration, Method, Parameter};
pub use exception::{
    Result, Thrown, argument_error, catch, check, exit_is_pending, rethrow, throw,
    with_saved_exception,
};
pub use frame::{enter, parameter_of_caller};
pub use globals::{get_fiber_id, get_server_variables};
pub use hook::FunctionHook;
pub(crate) use hook::function_hook;
pub use ini::{Ini, read_ini_value, shortest_floats};
pub(crate) use macros::{default_source, default_value, foreign_class, invoke, php_class};
pub use module::{Extension, register};
pub use string::Name;
pub(crate) use string::name;
pub use termination::TerminationGuard;
pub use types::{Callable, PhpType, Type};
pub use value::{Array, Object, Str, Value, View};
