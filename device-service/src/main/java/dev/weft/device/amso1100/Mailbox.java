package dev.weft.device.amso1100;

import static java.util.Objects.requireNonNull;

import dev.weft.api.v1.Amso1100;
import dev.weft.api.v1.Amso1100.Queue;
import dev.weft.device.loop.EventLoop;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/** Queues 0 to 2, and the hints and the interrupt that tell the host of the adapter's work. */
final class Mailbox {
  static final int FIRST_FREE_INDEX = 3;

  /** A region of 4 GiB takes 17,000 requests, and other adapters share the loop. */
  private static final int REQUESTS_PER_TURN = 128;

  final Cells cells = new Cells();
  final HintFifo toAdapter = new HintFifo();
  final MessageQueue requests;
  private final MessageQueue replies;
  private final MessageQueue events;
  private final Registers registers;
  private final EventLoop loop;
  private final EventLoop.Alarm nextTurn;
  private final UnaryOperator<Message> firmware;
  private final HintFifo toHost = new HintFifo();
  private final int hintTotal = cells.take();
  private final Map<Integer, Runnable> hintHandlers = new HashMap<>();
  private final Map<Long, Consumer<Message>> eventHandlers = new HashMap<>();
  private Consumer<Message> onReply = _ -> {};
  private char hintsRead;
  private long eventsRaised;
  private boolean paused;
  private boolean running;

  /** The firmware turns each request into its reply. */
  Mailbox(Registers registers, EventLoop loop, UnaryOperator<Message> firmware) {
    this.loop = loop;
    nextTurn = loop.alarm(this::runFirmware);
    this.registers = registers;
    this.firmware = firmware;
    requests = new MessageQueue(0, Queue.Kind.REQUESTS, registers, cells);
    replies = new MessageQueue(1, Queue.Kind.REPLIES, registers, cells);
    events = new MessageQueue(2, Queue.Kind.EVENTS, registers, cells);
    onHint(replies.index, this::takeReply);
    onHint(
        events.index,
        () -> {
          takeReply(); // This keeps ESTABLISHED ahead of CLOSE.
          Message event = requireNonNull(events.take());
          requireNonNull(eventHandlers.remove(event.context())).accept(event);
        });
  }

  void onReply(Consumer<Message> handler) {
    onReply = handler;
  }

  void onHint(int queueIndex, Runnable handler) {
    hintHandlers.put(queueIndex, handler);
  }

  void ignoreHints(int queueIndex) {
    hintHandlers.remove(queueIndex);
  }

  void setPaused(boolean paused) {
    this.paused = paused;
    runFirmware();
  }

  /** Lets the firmware serve queue 0 for a turn, which includes what replies lead to. */
  void runFirmware() {
    if (running) {
      return;
    }
    running = true;
    try {
      for (int served = 0; !paused && requests.pending() > 0; served++) {
        if (served == REQUESTS_PER_TURN) {
          nextTurn.ringBy(loop.now() + 1); // One that is due now could ring before any task runs.
          return;
        }
        boolean wasFull = requests.isFull();
        Message request = requireNonNull(requests.take());
        Message reply = firmware.apply(request);
        if (wasFull) {
          hint(requests.index);
        }
        if (request.context() != 0) {
          replies.put(reply);
          hint(replies.index);
        }
      }
    } finally {
      running = false;
    }
  }

  /** The adapter writes an event. The handler gets it as the host reads it from queue 2. */
  void raise(Event event, int result, ByteBuffer body, Consumer<Message> handler) {
    eventHandlers.put(++eventsRaised, handler);
    events.put(new Message(event.id(), result, eventsRaised, body));
    hint(events.index);
  }

  /** The adapter hints. Its word is the bare index, which the host uses without unpacking it. */
  void hint(int queueIndex) {
    toHost.write(queueIndex);
    cells.set(hintTotal, cells.get(hintTotal) + 1);
    registers.raise(Registers.DMA_STATUS, 1);
    interrupt();
  }

  void describeTo(Amso1100.Builder view) {
    view.setRequests(requests.view())
        .setReplies(replies.view())
        .setEvents(events.view())
        .setHostHints(toAdapter.view())
        .setAdapterHints(toHost.view())
        .setCells(cells.inUse())
        .setCellPages(cells.pages());
  }

  private void interrupt() {
    if (registers.acknowledge(Registers.DMA_STATUS) == 0) {
      return;
    }
    for (int word;
        hintsRead != cells.get(hintTotal) && (word = toHost.read()) != HintFifo.EMPTY; ) {
      hintsRead++;
      Runnable handler = hintHandlers.get(word);
      if (handler != null) {
        handler.run();
      }
    }
  }

  private void takeReply() {
    Message reply = replies.take();
    if (reply != null) {
      onReply.accept(reply);
    }
  }
}
