#!/bin/sh
# The rows of inference.c, on the GPU or else on sim. The programs lie in ../inference.
programs=$(dirname "$0")/../inference
"$programs/gpu" "$@"
status=$?
[ $status = 77 ] || exit $status
exec "$programs/sim" "$@"
