package dev.weft.fabric.background;

import java.time.Instant;

/** One traffic resource: a workload between two times of its fabric's counter bank. */
public record TrafficRun(
    String id, Workload workload, Instant createTime, long start, long end, FlowSummary flows) {
  public boolean runsAt(long time) {
    return start <= time && time < end;
  }

  TrafficRun with(FlowSummary next) {
    return new TrafficRun(id, workload, createTime, start, end, next);
  }
}
