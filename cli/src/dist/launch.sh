# shellcheck shell=sh
# How a checkout, the archive and the images find Java and start Weft on it.

fail() {
  printf 'weft: %s\n' "$*" >&2
  exit 1
}

# Takes the Java in folder $2 if it has the program $1 and is new enough.
try_java() {
  [ -x "$2/bin/$1" ] && [ -r "$2/release" ] || return 1
  java_version=$(sed -n 's/^JAVA_VERSION="\(1\.\)\{0,1\}\([0-9]*\).*/\2/p' "$2/release")
  if [ "${java_version:-0}" -lt 25 ]; then
    too_old=${too_old:-"$2 is Java $java_version, which is too old"}
    return 1
  fi
  export JAVA_HOME="$2"
}

# Sets JAVA_HOME to a Java that has the program $1: java to run Weft, javac to build it.
find_java() {
  too_old=
  on_path=$(command -v "$1") && on_path=$(readlink -f "$on_path" 2>/dev/null) || on_path=
  for home in "${JAVA_HOME:-}" "${on_path%/bin/*}" /usr/lib/jvm/* /opt/java/* \
    /Library/Java/JavaVirtualMachines/*/Contents/Home \
    /opt/homebrew/opt/openjdk*/libexec/openjdk.jdk/Contents/Home \
    /usr/local/opt/openjdk*/libexec/openjdk.jdk/Contents/Home \
    "${HOME:-}"/Library/Java/JavaVirtualMachines/*/Contents/Home \
    "${HOME:-}"/.sdkman/candidates/java/* "${HOME:-}"/.jdks/*; do
    if try_java "$1" "$home"; then return; fi
  done
  # A version manager's shim is no link, so only Java itself can say where it lives.
  home=$(java -XshowSettings:properties -version 2>&1 | sed -n 's/^ *java\.home = //p')
  if try_java "$1" "$home"; then return; fi
  case $1 in
    javac) needed='a JDK 25' package=jdk ;;
    *) needed='Java 25' package=jre-headless ;;
  esac
  fail "this needs $needed or later, and ${too_old:-none was found}. Install it (apt install" \
    "openjdk-25-$package, brew install openjdk@25, or sdk install java 25-tem), or set JAVA_HOME to it."
}

# Sets aot to the folder for the AOT caches of the jar $1, which `weft warm` makes. Its name changes
# with Java and with every jar, because Java itself may run a cache's classes in place of newer ones.
find_aot() {
  set -- "$JAVA_HOME/lib/modules" "$1" "${1%/*}"/lib/*.jar
  key=$({ stat -L -c '%n %s %Y' "$@" || stat -L -f '%N %z %m' "$@"; } 2>/dev/null | cksum)
  aot=${XDG_CACHE_HOME:-${HOME:+$HOME/.cache}}
  aot=${aot:+$aot/weft/aot/${key%% *}}
}

# A cache is code, so it must be the user's own, or root's.
is_trusted() {
  [ -r "$1" ] && [ -n "$(find "$1" \( -user 0 -o -user "$(id -u)" \) ! -perm -020 ! -perm -002)" ]
}

# Replaces this shell with the jar $1, run with the other arguments on the Java that was found.
run_weft() {
  jar=$1
  shift
  # Protobuf and Netty use sun.misc.Unsafe, about which the JVM would warn at each start.
  options='--sun-misc-unsafe-memory-access=allow -XX:+ExitOnOutOfMemoryError'
  given="${WEFT_JAVA_OPTS:-} ${JAVA_TOOL_OPTIONS:-} ${JDK_JAVA_OPTIONS:-} ${_JAVA_OPTIONS:-}"
  case $given in
    *-Xshare* | *-XX:*Shared* | *-XX:*AOT* | *ArchiveClasses*) aot= ;; # Java refuses these beside a cache.
    *) find_aot "$jar" ;;
  esac
  case ${1:-} in
    up | serve)
      cache=$aot/server.aot
      # On one core or under 2 GB, Java would pick one that lets live objects fill less of the heap.
      collector=G1
      # Huge pages save a tenth of a call's time. Where Linux has none to ask for, Java would warn.
      if grep -qsF '[madvise]' /sys/kernel/mm/transparent_hugepage/enabled; then
        options="$options -XX:+UseTransparentHugePages -Xlog:pagesize=off" # ZGC warns all the same.
      fi
      ;;
    *)
      cache=$aot/client.aot
      # A client is done before the optimising compiler pays off. The JVM's own warnings would go
      # to standard output, which belongs to the command.
      options="$options -XX:TieredStopAtLevel=1 -XX:-UsePerfData -Xlog:disable"
      collector=Serial
      ;;
  esac
  # Java refuses two collectors.
  case $given in
    *+Use*GC* | *-Use${collector}GC*) ;;
    *) options="$options -XX:+Use${collector}GC" ;;
  esac
  set -- "-Dweft.aot=$aot" -jar "$jar" "$@"
  if [ -n "$aot" ] && is_trusted "$cache"; then
    set -- "-XX:AOTCache=$cache" '-Xlog:aot*=off,cds*=off' "$@"
  fi
  # shellcheck disable=SC2086 # The options are lists of words.
  exec "$JAVA_HOME/bin/java" $options ${WEFT_JAVA_OPTS:-} "$@"
}
