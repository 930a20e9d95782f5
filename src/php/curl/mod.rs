//! The guard on every client that ends in ext-curl.
//!
//! PSR-18 has no way to pin an address or to limit a response, so hooks on ext-curl's functions do
//! it. They change a handle only while it runs the transfer of an active attempt.
//!
//! | File | Job |
//! |---|---|
//! | `hooks` | The hooked functions |
//! | `record` | The options that the client has set, which ext-curl does not reveal |
//! | `handle` | A handle's sinks, and the guard's own calls of ext-curl |
//! | `attempt` | The active attempts, their transfers and their outcomes |
//! | `guard` | Overrides a handle's options for one transfer, and restores them |
//! | `pin` | The options that confine a transfer to validated addresses |
//! | `limiter`, `response` | Bound and record the response |
//! | `redirect` | Recognizes a transfer that would follow a redirect |

mod attempt;
mod guard;
mod handle;
mod hooks;
mod limiter;
mod option_codes;
mod pin;
mod record;
mod redirect;
mod response;

pub use attempt::{Attempt, AttemptScope, clear_attempts};
pub use handle::clear_overrides;
pub use hooks::HOOKS;
pub use limiter::ResponseLimiter;
pub use option_codes::PROXY;
pub use pin::PROXY_VARIABLES;
