#!/bin/sh
# Builds mcts-client.jar and convoy.jar from Debian's packages, without Maven.
# usage: build.sh [FOLDER]
set -eu
here=$(cd "$(dirname "$0")" && pwd)
out=${1:-$here/target}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$out" "$work/generated" "$work/client" "$work/example"

# Without perfmark, calls hang. Debian's Netty speaks TLS only through tcnative.
libraries="grpc-api grpc-context grpc-core grpc-netty grpc-protobuf grpc-protobuf-lite grpc-stub
  protobuf guava perfmark-api geronimo-annotation-1.3-spec netty-buffer netty-codec
  netty-codec-http netty-codec-http2 netty-codec-socks netty-common netty-handler
  netty-handler-proxy netty-resolver netty-transport netty-transport-native-unix-common netty-tcnative"
path=
printf 'Class-Path: \n' > "$work/manifest"
for name in $libraries; do
  path="$path:/usr/share/java/$name.jar"
  printf '  /usr/share/java/%s.jar\n' "$name" >> "$work/manifest"
done
printf 'Class-Path: mcts-client.jar\n' > "$work/example-manifest"

compile() { javac -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC -proc:none --release 8 "$@"; }
protoc -I"$here/../../protos" --plugin=protoc-gen-grpc="$(command -v grpc_java_plugin)" \
  --java_out="$work/generated" --grpc_out="$work/generated" "$here"/../../protos/mcts_server/v1/*.proto
compile -cp "${path#:}" -d "$work/client" "$work"/generated/mcts/v1/*.java "$here"/src/main/java/mcts/client/*.java
compile -cp "$work/client$path" -d "$work/example" "$here"/example/convoy/*.java
# Netty looks for this library under another name than Debian gives it.
mkdir -p "$work/client/META-INF/native"
cp /usr/lib/*/jni/libnetty-tcnative.so "$work/client/META-INF/native/libnetty_tcnative.so"
jar cfm "$out/mcts-client.jar" "$work/manifest" -C "$work/client" .
jar cfme "$out/convoy.jar" "$work/example-manifest" convoy.Main -C "$work/example" .
