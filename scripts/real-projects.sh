#!/usr/bin/env bash
# Builds real projects from Debian's sources with Loopwright as their compiler, and runs their own tests.
#   scripts/real-projects.sh FOLDER [bzip2|libjpeg-turbo ...]
# FOLDER keeps the sources and the builds; a second run goes on where the first stopped, so delete FOLDER/build after
# changing Loopwright. EXTRA_FLAGS adds compiler flags, such as -lw-process-unprofitable. Needs `npm run build`.
set -euo pipefail
dist=$(realpath "$(dirname "$0")/../dist")
mkdir -p "${1:?name a folder to work in}"
work=$(realpath "$1")
shift
(($#)) || set -- bzip2 libjpeg-turbo
flags="-O3 -march=native -lw-fatal-errors -Rpass=loopwright ${EXTRA_FLAGS:-}"
jobs=${JOBS:-$(nproc)}

mkdir -p "$work"/{bin,build,source,apt/lists/partial,apt/none}
for name in loopwright lwcc lwc++; do ln -sf "$dist/$name.js" "$work/bin/$name"; done
export PATH="$work/bin:$PATH"

# Apt gets lists of its own, so the system's are left alone and no privilege is needed.
fetch() {
  local apt=(apt-get -qq -o Dir::Etc::SourceList=/dev/null -o Dir::Etc::SourceParts="$work/apt"
    -o Dir::State::Lists="$work/apt/lists" -o Dir::Cache="$work/apt/none")
  if ! compgen -G "$work/source/$1-*/" >/dev/null; then
    sed 's/^Types: deb$/Types: deb-src/' /etc/apt/sources.list.d/debian.sources >"$work/apt/debian.sources"
    "${apt[@]}" update
    (cd "$work/source" && "${apt[@]}" source "$1")
  fi
  [[ -d $work/build/$1 ]] || cp -a "$work/source/$1"-*/ "$work/build/$1"
}

build_bzip2() {
  make -j"$jobs" CC="loopwright cc" CFLAGS="$flags" test
}

# Its tests compare the checksum of every image with a known one. Without its assembly, the C loops do the work.
build_libjpeg-turbo() {
  cmake -B out -DCMAKE_C_COMPILER=lwcc -DCMAKE_BUILD_TYPE=Release -DCMAKE_C_FLAGS="$flags -ffp-contract=off" \
    -DWITH_SIMD=OFF -DENABLE_STATIC=OFF -DWITH_TURBOJPEG=OFF -DFLOATTEST=no-fp-contract
  cmake --build out -j"$jobs"
  ctest --test-dir out --output-on-failure
}

for project; do
  log=$work/build/$project.log
  fetch "$project" >>"$log" 2>&1 || { tail "$log"; exit 1; }
  (cd "$work/build/$project"; "build_$project") >>"$log" 2>&1 &
  wait $! || { tail -30 "$log"; echo "$project: FAILED, see $log"; exit 1; }
  echo "$project: built and passed its tests; $(grep -c 'Rpass=loopwright]' "$log") nests optimised"
done
