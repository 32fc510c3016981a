#!/bin/sh
# Installs rtk-like from a release archive, or builds it from the checkout that holds this script.
set -eu

usage() {
    cat <<'END'
Usage: ./install.sh [--from ARCHIVE [--sum HEX]] [--prefix DIR] [--init] [--as-rtk] [--uninstall]

  --from ARCHIVE install a release's .tar.gz; without it, cargo builds this checkout
  --sum HEX      the archive's SHA-256; the default is its line in the SHA256SUMS beside it
  --prefix DIR   install to DIR/bin and DIR/share; the default is ~/.local
  --init         then set up every agent that is found, as `rtk-like init` does
  --as-rtk       also add a link named rtk, for scripts and settings written for RTK
  --uninstall    take the hooks out of the agents' settings and remove what was installed
END
}

fail() {
    echo "install.sh: $1" >&2
    exit 1
}

prefix=${HOME:+$HOME/.local} archive='' sum='' init='' as_rtk='' uninstall=''
while [ $# -gt 0 ]; do
    case $1 in
    --prefix) [ $# -gt 1 ] || fail "--prefix needs a folder"; prefix=$2; shift ;;
    --prefix=*) prefix=${1#*=} ;;
    --from) [ -n "${2:-}" ] || fail "--from needs an archive"; archive=$2; shift ;;
    --from=*) archive=${1#*=}; [ -n "$archive" ] || fail "--from needs an archive" ;;
    --sum) [ -n "${2:-}" ] || fail "--sum needs a SHA-256"; sum=$2; shift ;;
    --sum=*) sum=${1#*=}; [ -n "$sum" ] || fail "--sum needs a SHA-256" ;;
    --init) init=1 ;;
    --as-rtk) as_rtk=1 ;;
    --uninstall) uninstall=1 ;;
    -h | --help) usage; exit ;;
    *) usage >&2; fail "unknown option $1" ;;
    esac
    shift
done
[ -z "$sum" ] || [ -n "$archive" ] || fail "--sum needs --from"
case $prefix in
'') fail "there is no home folder; name a folder with --prefix" ;;
/*) ;;
*) prefix=$PWD/$prefix ;;
esac
prefix=${prefix%/}
binary=$prefix/bin/rtk-like
link=$prefix/bin/rtk
manual=$prefix/share/man/man1/rtk-like.1
bash=$prefix/share/bash-completion/completions/rtk-like
zsh=$prefix/share/zsh/site-functions/_rtk-like
fish=$prefix/share/fish/vendor_completions.d/rtk-like.fish

is_our_link() {
    [ "$(readlink "$1" 2>/dev/null)" = rtk-like ]
}

# Drops carriage returns, byte order marks and the zero bytes of UTF-16, all of which Windows may add to a text file.
printable() {
    LC_ALL=C tr -cd '\t\n -~'
}

# Prints the sum that the file $1 lists for the name $2.
listed_sum() {
    wanted=$(printf '%s' "$2" | printable)
    printable <"$1" | while read -r hex name || [ -n "$hex" ]; do
        name=${name#\*}
        if [ "${name#./}" = "$wanted" ]; then echo "$hex"; break; fi
    done
}

check_archive() {
    if [ ! -f "$archive" ] || [ ! -r "$archive" ]; then fail "cannot read $archive; --from takes a downloaded file"; fi
    case $archive in
    *.zip | *.whl | *.tgz) fail "$archive is for Windows, Python or npm; --from takes the .tar.gz for this machine" ;;
    esac
    if [ -z "$sum" ]; then
        sums=$(dirname -- "$archive")/SHA256SUMS
        [ -f "$sums" ] || fail "$sums is missing; download it from the same release, or give --sum"
        sum=$(listed_sum "$sums" "${archive##*/}")
        [ -n "$sum" ] || fail "$sums has no line for ${archive##*/}; download it from the same release, or give --sum"
    fi
    if command -v sha256sum >/dev/null; then
        actual=$(sha256sum <"$archive")
    elif command -v shasum >/dev/null; then
        actual=$(shasum -a 256 <"$archive")
    else
        fail "the archive cannot be checked without sha256sum or shasum; install one of them"
    fi
    actual=${actual%% *}
    [ "$actual" = "$(printf '%s' "$sum" | printable | tr A-F a-f)" ] ||
        fail "the SHA-256 of $archive is $actual, not $sum; download it again"
}

if [ -n "$uninstall" ]; then
    [ -e "$binary" ] || fail "nothing is installed in $prefix"
    "$binary" init --uninstall || fail "the hooks could not all be taken out, so the binary stays"
    if is_our_link "$link"; then rm "$link"; fi
    rm -f "$binary" "$manual" "$bash" "$zsh" "$fish"
    echo "Removed $binary. Your rules, the ledger and hooks in projects' settings are left in place."
    exit
fi

if [ -n "$as_rtk" ]; then
    for other in "$link" "$(command -v rtk || true)"; do
        if { [ -e "$other" ] || [ -L "$other" ]; } && ! is_our_link "$other"; then
            fail "$other is another rtk; remove it first, or leave out --as-rtk"
        fi
    done
fi

if [ -n "$archive" ]; then
    check_archive
    unpacked=$(mktemp -d)
    trap 'rm -rf "$unpacked"' EXIT
    tar -xzf - -C "$unpacked" <"$archive" || fail "cannot unpack $archive"
    set -- "$unpacked"/*/rtk-like
    if [ $# != 1 ] || [ ! -f "$1" ]; then fail "$archive is not a release archive of rtk-like"; fi
    new=$1
else
    command -v cargo >/dev/null ||
        fail "cargo is missing; install Rust 1.91 or later (https://rustup.rs), or name a release archive with --from"
    checkout=$(CDPATH='' cd "$(dirname "$0")" && pwd)
    [ -f "$checkout/Cargo.toml" ] || fail "there is no checkout to build; name a release archive with --from"
    target=${CARGO_TARGET_DIR:-$checkout/target}
    cargo build --release --locked --manifest-path "$checkout/Cargo.toml" --target-dir "$target"
    new=$target/release/rtk-like
fi

for file in "$binary" "$manual" "$bash" "$zsh" "$fish"; do
    mkdir -p "$(dirname "$file")" || fail "cannot write to $prefix; name another folder with --prefix"
done
cp "$new" "$binary.new"
chmod 755 "$binary.new"
# Tried here and not where it was unpacked, since a temporary folder may forbid running programs.
case $("$binary.new" --version 2>/dev/null </dev/null) in
'rtk-like '*) ;;
*)
    rm -f "$binary.new"
    fail "the binary in ${archive:-$new} does not run on this machine, which is $(uname -sm)"
    ;;
esac
# Moved into place, since a hook may be running the old one at this moment.
mv -f "$binary.new" "$binary"
"$binary" manual >"$manual"
"$binary" completions bash >"$bash"
"$binary" completions zsh >"$zsh"
"$binary" completions fish >"$fish"
if [ -n "$as_rtk" ]; then ln -sf rtk-like "$link"; fi
echo "Installed $binary"

case :$PATH: in
*":$prefix/bin:"* | *":$prefix/bin/:"*) ;;
*) echo "$prefix/bin is not on PATH. Add this to your shell's profile: export PATH=\"$prefix/bin:\$PATH\"" ;;
esac
if [ -n "$init" ]; then
    "$binary" init
else
    echo "Next: rtk-like init"
fi
