package dev.weft.device.tid;

import dev.weft.api.v1.TidRdma;
import dev.weft.wire.tid.FlowPsn;
import java.util.Arrays;
import java.util.List;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A receive context's flows, each of which follows one sender's packets by their flow PSNs. */
final class Flows {
  private final int[] generations;
  private final @Nullable Landing[] holders;
  private int inUse;

  Flows(int count, RandomGenerator random) {
    generations = new int[count];
    holders = new Landing[count];
    Arrays.setAll(generations, _ -> random.nextInt(FlowPsn.RESERVED_GENERATION));
  }

  int inUse() {
    return inUse;
  }

  boolean hasFree() {
    return inUse < holders.length;
  }

  /** Takes the flow that the taker had last if that is free, or else the lowest that is. */
  int take(Landing taker, int last) {
    int flow = holders[last] == null ? last : Arrays.asList(holders).indexOf(null);
    holders[flow] = taker;
    inUse++;
    return flow;
  }

  void release(int flow) {
    holders[flow] = null;
    inUse--;
    advance(flow);
  }

  int generation(int flow) {
    return generations[flow];
  }

  void advance(int flow) {
    generations[flow] = FlowPsn.nextGeneration(generations[flow]);
  }

  List<TidRdma.Flow> view() {
    return IntStream.range(0, holders.length).mapToObj(this::view).toList();
  }

  private TidRdma.Flow view(int index) {
    var flow = TidRdma.Flow.newBuilder().setIndex(index).setGeneration(generations[index]);
    Landing holder = holders[index];
    if (holder != null) {
      flow.setQp(holder.qp.name()).setRole(holder.role).setSegments(holder.mapped.size());
    }
    return flow.build();
  }
}
