# shellcheck shell=bash
# Shared by the packaging scripts: facts about the PHP that $PHP names.

PHP=${PHP:-php}

die() {
    echo "$*" >&2
    exit 1
}

# Prints the value of a PHP expression.
php_value() {
    "$PHP" -n -r "echo $1;"
}

php_version=$(php_value 'PHP_MAJOR_VERSION . "." . PHP_MINOR_VERSION')

# Whether this PHP comes from Debian-style packages, which enable modules through mods-available.
is_debian_php() {
    [[ $(php_value PHP_CONFIG_FILE_SCAN_DIR) == "/etc/php/$php_version/cli/conf.d" && -x /usr/sbin/phpenmod ]]
}
