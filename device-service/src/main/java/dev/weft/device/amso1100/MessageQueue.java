package dev.weft.device.amso1100;

import com.google.common.collect.EvictingQueue;
import com.google.protobuf.ByteString;
import dev.weft.api.v1.Amso1100;
import dev.weft.api.v1.Amso1100.Queue;
import dev.weft.wire.bytes.Bytes;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Queue 0, 1 or 2: a ring of equal slots, whose place and size the adapter window gives. */
final class MessageQueue extends Ring {
  private static final int RECENT = 64;

  final int messageBytes;
  private final byte[] window;
  private final int pool;
  private final int sharedIndex;
  private final EvictingQueue<byte[]> recent = EvictingQueue.create(RECENT);

  MessageQueue(int index, Queue.Kind kind, Registers registers, Cells cells) {
    super(index, kind, registers.queue(index).slots(), cells);
    Registers.QueueLayout layout = registers.queue(index);
    messageBytes = layout.messageBytes();
    pool = layout.pool();
    sharedIndex = layout.sharedIndex();
    window = registers.window;
  }

  /** Writes a message. There must be room. */
  void put(Message message) {
    byte[] bytes = message.encode();
    int start = pool + producer() * messageBytes;
    Arrays.fill(window, start + bytes.length, start + messageBytes, (byte) 0);
    System.arraycopy(bytes, 0, window, start, bytes.length);
    recent.add(bytes);
    produce();
    Bytes.put16(window, sharedIndex, hostIndex());
  }

  @Nullable Message take() {
    if (pending() == 0) {
      return null;
    }
    int start = pool + consumer() * messageBytes;
    Message message = Message.decode(Arrays.copyOfRange(window, start, start + messageBytes));
    consume(1);
    Bytes.put16(window, sharedIndex, hostIndex());
    return message;
  }

  @Override
  Queue.Builder view() {
    Queue.Builder view = super.view();
    for (byte[] bytes : recent) {
      Message message = Message.decode(bytes);
      view.addRecentBuilder()
          .setId(message.id())
          .setType(
              view.getKind() == Queue.Kind.EVENTS
                  ? Event.of(message.id()).name()
                  : String.valueOf(Amso1100.Request.forNumber(message.id())))
          .setResult(message.result())
          .setContext(message.context())
          .setData(ByteString.copyFrom(bytes));
    }
    return view;
  }
}
