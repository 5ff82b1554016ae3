package dev.weft.device.amso1100;

import dev.weft.api.v1.Amso1100.Queue;

/**
 * A queue's two indexes. The host keeps its own, and reads the adapter's from a shared cell. Equal
 * indexes mean empty, so one slot stays unused.
 */
class Ring {
  final int index;
  final int slots;
  private final Queue.Kind kind;
  private final boolean hostProduces;
  private final Cells cells;
  private final int cell;
  private int hostIndex;

  Ring(int index, Queue.Kind kind, int slots, Cells cells) {
    this.index = index;
    this.kind = kind;
    this.slots = slots;
    this.cells = cells;
    hostProduces =
        kind == Queue.Kind.REQUESTS || kind == Queue.Kind.SENDS || kind == Queue.Kind.RECEIVES;
    cell = cells.take();
  }

  final int producer() {
    return hostProduces ? hostIndex : cells.get(cell);
  }

  final int consumer() {
    return hostProduces ? cells.get(cell) : hostIndex;
  }

  final int hostIndex() {
    return hostIndex;
  }

  final int pending() {
    return Math.floorMod(producer() - consumer(), slots);
  }

  final boolean isFull() {
    return pending() == slots - 1;
  }

  final void produce() {
    advance(hostProduces, 1);
  }

  final void consume(int count) {
    advance(!hostProduces, count);
  }

  /** Gives its cell back. */
  final void close() {
    cells.free(cell);
  }

  Queue.Builder view() {
    return Queue.newBuilder()
        .setIndex(index)
        .setKind(kind)
        .setSlots(slots)
        .setProducer(producer())
        .setConsumer(consumer())
        .setPending(pending())
        .setCell(cell);
  }

  private void advance(boolean byHost, int count) {
    if (byHost) {
      hostIndex = (hostIndex + count) % slots;
    } else {
      cells.set(cell, (cells.get(cell) + count) % slots);
    }
  }
}
