package dev.weft.gateway.ufm;

import static dev.weft.gateway.json.JsonWriter.object;

import com.google.common.base.Ascii;
import dev.weft.api.internal.v1.SetUfmHealthRequest;
import dev.weft.api.internal.v1.StartUfmJobRequest;
import dev.weft.api.internal.v1.UfmJob;
import java.time.Instant;
import java.util.List;
import java.util.Map;

/** What clients do to ports and systems, and the jobs that report it. */
final class Actions {
  static final List<String> NAMES =
      List.of("mark_device_unhealthy", "mark_device_healthy", "reboot");

  private Actions() {}

  static Object markPorts(Call call) {
    Body body = call.body();
    String policy = body.requiredText("ports_policy");
    boolean healthy = policy.equals("HEALTHY");
    if (!healthy && !policy.equals("UNHEALTHY")) {
      throw Call.invalid("ports_policy must be HEALTHY or UNHEALTHY.");
    }
    if (!healthy && !body.text("action").orElse("isolate").equals("isolate")) {
      throw Call.invalid("Weft's only action on an unhealthy port is \"isolate\".");
    }
    var request = SetUfmHealthRequest.newBuilder().setDoor(call.door()).setHealthy(healthy);
    var _ = call.fabric().setHealth(request.addAllPorts(body.requiredTexts("ports")).build());
    return Map.of();
  }

  /** Clients find the job in the header or in the body. */
  static Object start(Call call) {
    Body body = call.body();
    String action = body.requiredText("action");
    if (!NAMES.contains(action)) {
      throw Call.invalid("Weft has no action \"%s\". Use one of %s.".formatted(action, NAMES));
    }
    List<String> systems = body.requiredTexts("object_ids");
    if (!body.text("object_type").orElse("System").equals("System") || systems.isEmpty()) {
      throw Call.invalid("Give object_type \"System\", and systems' GUIDs as object_ids.");
    }
    var request =
        StartUfmJobRequest.newBuilder()
            .setDoor(call.door())
            .setAction(UfmJob.Action.valueOf(Ascii.toUpperCase(action)))
            .addAllSystems(systems);
    String job = "/" + call.prefix() + "/jobs/" + call.fabric().startJob(request.build()).getId();
    call.response.setStatus(202);
    call.response.setHeader("Location", job);
    return object("job", job);
  }

  static Object job(Call call) {
    UfmJob job = call.fabric().getJob(call.about(call.id()));
    String action = Ascii.toLowerCase(job.getAction().name());
    return object(
        "ID", Long.toString(job.getId()),
        "Operation", action,
        "Status", job.getRunning() ? "Running" : "Completed",
        "Created", Events.TIME.format(Instant.ofEpochMilli(job.getStartMillis())),
        "Summary", "%s on %s system(s).".formatted(action, job.getSystemCount()));
  }
}
