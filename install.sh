#!/bin/sh
# Builds rtk-like from this checkout and installs it.
set -eu

usage() {
    cat <<'END'
Usage: ./install.sh [--prefix DIR] [--init] [--as-rtk] [--uninstall]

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

prefix=${HOME:+$HOME/.local} init='' as_rtk='' uninstall=''
while [ $# -gt 0 ]; do
    case $1 in
    --prefix) [ $# -gt 1 ] || fail "--prefix needs a folder"; prefix=$2; shift ;;
    --prefix=*) prefix=${1#*=} ;;
    --init) init=1 ;;
    --as-rtk) as_rtk=1 ;;
    --uninstall) uninstall=1 ;;
    -h | --help) usage; exit ;;
    *) usage >&2; fail "unknown option $1" ;;
    esac
    shift
done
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

command -v cargo >/dev/null || fail "cargo is missing; install Rust 1.91 or later (https://rustup.rs) and try again"
checkout=$(CDPATH='' cd "$(dirname "$0")" && pwd)
target=${CARGO_TARGET_DIR:-$checkout/target}
cargo build --release --locked --manifest-path "$checkout/Cargo.toml" --target-dir "$target"

for file in "$binary" "$manual" "$bash" "$zsh" "$fish"; do
    mkdir -p "$(dirname "$file")" || fail "cannot write to $prefix; name another folder with --prefix"
done
# Moved into place, since a hook may be running the old one at this moment.
cp "$target/release/rtk-like" "$binary.new"
chmod 755 "$binary.new"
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
