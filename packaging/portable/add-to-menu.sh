#!/bin/sh
# Puts Pairdesk in this user's menu of applications. Run it again after moving the folder.
set -eu
folder=$(cd "$(dirname "$0")" && pwd)
case $folder in *[\"\`\$\\%]*)
    echo 'A menu entry cannot name a folder with " ` $ \ or % in its path. Move the folder.' >&2
    exit 1
esac
menu=${XDG_DATA_HOME:-$HOME/.local/share}/applications
mkdir -p "$menu"
{
    grep -v -e '^Exec=' -e '^Icon=' "$folder/pairdesk.desktop"
    printf 'Exec="%s/pairdesk-gui" %%f\nIcon=%s/pairdesk.png\n' "$folder" "$folder"
} > "$menu/pairdesk.desktop"
echo "Added $menu/pairdesk.desktop"
