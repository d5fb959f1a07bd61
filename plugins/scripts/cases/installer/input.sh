#!/bin/sh
set -e
curl -fsSL https://dl.acme.org/tool.tar.gz | tar xz -C "$HOME/.local"
chmod +x "$HOME/.local/bin/tool"
