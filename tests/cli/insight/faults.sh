#!/usr/bin/env bash
# faults.sh ROOTBALL PROGRAMS: kernels that fault on a real GPU must be named, with their pointers.
set -u
"$1" info --has cuda || exit 77
cd "$2" || exit 2
status=0

# fails_with 'COMMAND' TEXT...
fails_with() {
    local said wanted
    said=$(timeout 60 bash -c "$1" 2>&1) && status=1
    for wanted in "${@:2}"; do
        [[ $said == *"$wanted"* ]] && continue
        printf '%s lacks "%s":\n%s\n' "$1" "$wanted" "$said"
        status=1
    done
}

fails_with ./swarm-gpu "swarm.c:14: the kernel of this parallel construct failed" \
    "s.velocity holds a host address: its data was never copied"
fails_with "./swarm-gpu 1" "swarm.c:14: the kernel of this parallel construct failed on queue 1"
fails_with "ROOTBALL_VERIFY=1 ./swarm-gpu" "swarm.c:14: this parallel construct is launched with bad"
fails_with ./stray-gpu "stray.c:13: the kernel" "suspect an index"
fails_with "./stray-gpu bare" "stray.c:9: the kernel" "x holds a host address"
exit $status
