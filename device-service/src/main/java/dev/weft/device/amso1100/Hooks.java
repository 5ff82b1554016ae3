package dev.weft.device.amso1100;

import dev.weft.api.v1.AsyncEvent;
import dev.weft.api.v1.QpAttributes;
import dev.weft.device.amso1100.Handle.Kind;
import dev.weft.device.memory.Region;
import dev.weft.device.verbs.CompletionQueue;
import dev.weft.device.verbs.Errors;
import dev.weft.device.verbs.ProtectionDomain;
import dev.weft.device.verbs.QueuePair;
import dev.weft.device.verbs.Verbs;
import dev.weft.device.verbs.VerbsHooks;
import dev.weft.device.verbs.WorkQueue;
import dev.weft.device.verbs.WorkRequest;
import dev.weft.kit.error.ApiException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Where the Ammasso's verbs differ from the standard's. */
final class Hooks implements VerbsHooks {
  private final Verbs verbs;
  private final Driver driver;
  private final Resources resources;
  private final Queues queues;

  Hooks(Verbs verbs, Driver driver) {
    this.verbs = verbs;
    this.driver = driver;
    resources = driver.resources;
    queues = driver.queues;
  }

  @Override
  public <T> CompletableFuture<T> carry(com.google.protobuf.Message request, Supplier<T> call) {
    return driver.carry(request, call);
  }

  @Override
  public void created(Object object) {
    switch (object) {
      case ProtectionDomain pd -> resources.add(pd);
      case CompletionQueue cq -> queues.add(cq, resources.add(Kind.CQ, cq, cq.name()));
      case Region region -> resources.add(Kind.MR, region, nameOf(region));
      case QueuePair qp -> {
        if (!resources.isRestored(qp.name())) {
          qp.set(
              QpAttributes.newBuilder()
                  .setMaxRdAtomic(verbs.limits().getMaxQpInitRdAtom())
                  .setMaxDestRdAtomic(verbs.limits().getMaxQpRdAtom())
                  .build());
        }
        queues.add(qp, resources.add(Kind.QP, qp, qp.name()));
      }
      default -> throw new IllegalArgumentException(object.toString());
    }
  }

  @Override
  public void destroyed(Object object) {
    switch (object) {
      case ProtectionDomain pd -> resources.remove(pd);
      case CompletionQueue cq -> {
        queues.remove(cq);
        resources.remove(cq, cq.name());
      }
      case Region region -> resources.remove(region, nameOf(region));
      case QueuePair qp -> {
        queues.remove(qp);
        resources.remove(qp, qp.name());
      }
      default -> throw new IllegalArgumentException(object.toString());
    }
  }

  @Override
  public void posting(QueuePair qp, WorkQueue queue, WorkRequest request) {
    queues.post(queue);
  }

  @Override
  public ApiException queueFull(String message) {
    return Errors.invalid(
        "QUEUE_FULL", message + " On this adapter a slot is freed when its completion is polled.");
  }

  @Override
  public boolean freesSlotsOnPoll() {
    return true;
  }

  @Override
  public int reportedCqe(int capacity) {
    return capacity - 1;
  }

  @Override
  public void completed(CompletionQueue cq) {
    queues.completed(cq);
  }

  @Override
  public void armed(CompletionQueue cq, boolean solicitedOnly) {
    queues.arm(cq, solicitedOnly);
  }

  @Override
  public void notifying(CompletionQueue cq, Runnable deliver) {
    queues.notifyHost(cq, deliver);
  }

  @Override
  public void raising(AsyncEvent.Builder event, Consumer<AsyncEvent.Builder> deliver) {
    driver.events.reroute(event, deliver);
  }

  @Override
  public void closed(ApiException why) {
    driver.close(why);
  }

  private String nameOf(Region region) {
    return verbs.mrs().nameOf(region.registration().id());
  }
}
