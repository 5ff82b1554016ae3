package dev.weft.fabric.madsocket;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.net.BindException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** A datagram socket with an abstract name, which the JDK's channels lack. For 64-bit Linux. */
final class UnixSocket implements Socket {
  private static final short AF_UNIX = 1;
  private static final int SOCK_DGRAM_CLOEXEC = 0x80002;
  private static final int SOL_SOCKET = 1;
  private static final int SO_SNDTIMEO = 21;
  private static final int SHUT_RDWR = 2;
  private static final int MSG_DONTWAIT = 0x40;
  private static final int MSG_NOSIGNAL = 0x4000;
  private static final int EINTR = 4;
  private static final int EADDRINUSE = 98;
  private static final int ECONNREFUSED = 111;
  private static final int ADDRESS_LENGTH = 110;

  /** How long a peer that reads nothing can hold up a sender. */
  private static final long SEND_PATIENCE_SECONDS = 1;

  private static final MethodHandle SOCKET = libc("socket", JAVA_INT, JAVA_INT, JAVA_INT, JAVA_INT);
  private static final MethodHandle BIND = libc("bind", JAVA_INT, JAVA_INT, ADDRESS, JAVA_INT);
  private static final MethodHandle CONNECT =
      libc("connect", JAVA_INT, JAVA_INT, ADDRESS, JAVA_INT);
  private static final MethodHandle SETSOCKOPT =
      libc("setsockopt", JAVA_INT, JAVA_INT, JAVA_INT, JAVA_INT, ADDRESS, JAVA_INT);
  private static final MethodHandle RECVFROM =
      libc("recvfrom", JAVA_LONG, JAVA_INT, ADDRESS, JAVA_LONG, JAVA_INT, ADDRESS, ADDRESS);
  private static final MethodHandle SENDTO =
      libc("sendto", JAVA_LONG, JAVA_INT, ADDRESS, JAVA_LONG, JAVA_INT, ADDRESS, JAVA_INT);
  private static final MethodHandle SHUTDOWN = libc("shutdown", JAVA_INT, JAVA_INT, JAVA_INT);
  private static final MethodHandle CLOSE = libc("close", JAVA_INT, JAVA_INT);

  private final Arena arena = Arena.ofAuto();
  private final MemorySegment errno = arena.allocate(Linker.Option.captureStateLayout());
  private final MemorySegment sendErrno = arena.allocate(Linker.Option.captureStateLayout());
  private final MemorySegment sender = arena.allocate(ADDRESS_LENGTH);
  private final MemorySegment senderLength = arena.allocate(JAVA_INT);

  // Each is held around its call, so that the descriptor is not closed and reused meanwhile.
  private final Object receiving = new Object();
  private final Object sending = new Object();
  private final AtomicBoolean closed = new AtomicBoolean();
  private final int descriptor;
  private final boolean connected;

  private UnixSocket(boolean connected) throws IOException {
    this.connected = connected;
    descriptor = check(call(SOCKET, errno, (int) AF_UNIX, SOCK_DGRAM_CLOEXEC, 0));
  }

  /** Binds a name. A socket with a peer hears nobody else. */
  static UnixSocket open(String name, @Nullable String peer) throws IOException {
    var socket = new UnixSocket(peer != null);
    try {
      socket.check(socket.callWithName(BIND, name));
      if (peer != null) {
        socket.check(socket.callWithName(CONNECT, peer));
        socket.limitSendTime();
      }
      return socket;
    } catch (IOException e) {
      socket.close();
      throw e;
    }
  }

  static boolean exists(String name) {
    try (var probe = new UnixSocket(true)) {
      return probe.callWithName(CONNECT, name) == 0 || code(probe.errno) != ECONNREFUSED;
    } catch (IOException cannotTell) {
      return true;
    }
  }

  @Override
  public boolean receive(ByteBuffer into) throws IOException {
    MemorySegment memory = MemorySegment.ofBuffer(into.clear());
    synchronized (receiving) {
      while (!closed.get()) {
        senderLength.set(JAVA_INT, 0, ADDRESS_LENGTH);
        int length = receiveFrom(memory);
        if (!closed.get() && (length >= 0 || code(errno) != EINTR)) {
          into.limit(check(length));
          return true;
        }
      }
      return false;
    }
  }

  @Override
  public void send(ByteBuffer datagram) throws IOException {
    MemorySegment memory = MemorySegment.ofBuffer(datagram);
    synchronized (sending) {
      while (!closed.get()) {
        if (sendTo(memory) >= 0) {
          return;
        }
        if (code(sendErrno) != EINTR) {
          throw new IOException("errno " + code(sendErrno));
        }
      }
      throw new ClosedChannelException();
    }
  }

  @Override
  public Object sender() {
    return ByteBuffer.wrap(sender.asSlice(0, senderLength.get(JAVA_INT, 0)).toArray(JAVA_BYTE));
  }

  @Override
  public void close() {
    if (closed.compareAndSet(false, true)) {
      MemorySegment ignored = arena.allocate(Linker.Option.captureStateLayout());
      var _ = call(SHUTDOWN, ignored, descriptor, SHUT_RDWR); // Wakes the receiver.
      synchronized (receiving) {
        synchronized (sending) {
          var _ = call(CLOSE, ignored, descriptor);
        }
      }
    }
  }

  private int receiveFrom(MemorySegment memory) {
    try {
      return (int)
          (long)
              RECVFROM.invokeExact(
                  errno, descriptor, memory, memory.byteSize(), 0, sender, senderLength);
    } catch (Throwable e) {
      throw new IllegalStateException(e);
    }
  }

  private long sendTo(MemorySegment memory) {
    // A socket that everyone shares must wait for no one.
    int flags = connected ? MSG_NOSIGNAL : MSG_NOSIGNAL | MSG_DONTWAIT;
    MemorySegment to = connected ? MemorySegment.NULL : sender;
    int toLength = connected ? 0 : senderLength.get(JAVA_INT, 0);
    try {
      return (long)
          SENDTO.invokeExact(sendErrno, descriptor, memory, memory.byteSize(), flags, to, toLength);
    } catch (Throwable e) {
      throw new IllegalStateException(e);
    }
  }

  private void limitSendTime() throws IOException {
    MemorySegment time = arena.allocateFrom(JAVA_LONG, SEND_PATIENCE_SECONDS, 0);
    check(
        call(SETSOCKOPT, errno, descriptor, SOL_SOCKET, SO_SNDTIMEO, time, (int) time.byteSize()));
  }

  private int callWithName(MethodHandle function, String name) {
    // The client counts a closing NUL as part of each name.
    byte[] path = ("\0" + name + "\0").getBytes(UTF_8);
    MemorySegment address = arena.allocate(Short.BYTES + (long) path.length, Short.BYTES);
    address.set(JAVA_SHORT, 0, AF_UNIX);
    address.asSlice(Short.BYTES).copyFrom(MemorySegment.ofArray(path));
    return call(function, errno, descriptor, address, (int) address.byteSize());
  }

  private int check(int result) throws IOException {
    if (result < 0) {
      throw code(errno) == EADDRINUSE
          ? new BindException("Address already in use")
          : new IOException("errno " + code(errno));
    }
    return result;
  }

  private static int code(MemorySegment errno) {
    return errno.get(JAVA_INT, 0);
  }

  private static int call(MethodHandle function, Object... arguments) {
    try {
      return (int) function.invokeWithArguments(arguments);
    } catch (Throwable e) {
      throw new IllegalStateException(e);
    }
  }

  @SuppressWarnings("restricted")
  private static MethodHandle libc(String name, MemoryLayout result, MemoryLayout... arguments) {
    Linker linker = Linker.nativeLinker();
    return linker.downcallHandle(
        linker.defaultLookup().findOrThrow(name),
        FunctionDescriptor.of(result, arguments),
        Linker.Option.captureCallState("errno"));
  }
}
