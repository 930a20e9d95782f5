use std::error::Error;
use std::path::PathBuf;
use std::process::Command;

use ext_php_rs_build::{
    PHPBuild, emit_check_cfg, emit_php_cfg_flags, emit_rerun_if_env_changed, path_from_env,
};

const HEADERS: &str = "
    #include <php.h>
    #include <ext/date/php_date.h>
    #include <main/php_main.h>
    #include <Zend/zend_closures.h>
    #include <Zend/zend_exceptions.h>
    #include <Zend/zend_ini.h>
";

/// The symbols that `src/zend` uses and ext-php-rs does not bind, as regular expressions.
const SYMBOLS: &[&str] = &[
    "_?php_date_obj",
    "_?timelib_(time|rel_time|special|tzinfo|sll)",
    "_zend_handle_numeric_str_ex",
    "_ZEND_IS_PROMOTED_BIT",
    "GC_(INFO_MASK|NOT_COLLECTABLE)",
    "HASH_FLAG_PACKED",
    "object_init_ex",
    "php_date_(get_immutable_ce|initialize)",
    "php_get_module_initialized",
    "TIMELIB_ZONETYPE_ABBR",
    "ZEND_ACC_READONLY",
    "zend_(argument|missing_arg|verify_arg)_error",
    "ZEND_FETCH_CLASS_NO_AUTOLOAD",
    "zend_get_closure_method_def",
    "zend_hash_(index_lookup|lookup|real_init_packed)",
    "zend_ini_(get_value|string)",
    "zend_post_startup_cb",
    "zend_(read|update)_property_ex",
    "zend_string_hash_func",
    "zend_timeout",
    "zend_unregister_ini_entries",
    "zend_verify_scalar_type_hint",
    "zend_zval_type_name",
];

fn main() -> Result<(), Box<dyn Error>> {
    let php_config = path_from_env("PHP_CONFIG").unwrap_or_else(|| "php-config".into());
    let flags = String::from_utf8(Command::new(php_config).arg("--includes").output()?.stdout)?;
    let include_directories = flags.split_whitespace().map(|flag| flag.trim_start_matches("-I"));

    // Defines `php84` and the like, for each version up to the one that we build for.
    emit_rerun_if_env_changed();
    emit_check_cfg();
    let php_build = PHPBuild::from_headers(include_directories)?;
    emit_php_cfg_flags(php_build.api_version.try_into()?);
    if php_build.zts {
        println!("cargo:rustc-cfg=php_zts");
    }

    bindgen::builder()
        .header_contents("php_headers.h", HEADERS)
        .clang_args(flags.split_whitespace())
        .clang_arg("-D_GNU_SOURCE")
        .allowlist_item(SYMBOLS.join("|"))
        .allowlist_recursively(false)
        .opaque_type("_timelib_tzinfo")
        .parse_callbacks(Box::new(bindgen::CargoCallbacks::new()))
        .generate()?
        .write_to_file(PathBuf::from(std::env::var("OUT_DIR")?).join("bindings.rs"))?;

    match std::env::var("CARGO_CFG_TARGET_OS").as_deref() {
        // PHP's symbols come from the process that loads the extension.
        Ok("macos") => println!("cargo:rustc-cdylib-link-arg=-Wl,-undefined,dynamic_lookup"),
        // PHP unloads extensions at shutdown, when idle threads may still be in our code.
        _ => println!("cargo:rustc-cdylib-link-arg=-Wl,-z,nodelete"),
    }
    Ok(())
}
