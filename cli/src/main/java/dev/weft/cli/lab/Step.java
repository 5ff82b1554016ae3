package dev.weft.cli.lab;

import dev.weft.cli.client.Json;

/** What became of one resource, or in a dry run, what would. */
record Step(String name, Action action, String note) {
  enum Action {
    CREATED,
    UNCHANGED,
    DELETED,
    ABSENT,
    KEPT
  }

  /** Notes what a user could miss: a connection that has closed, or a member that is nowhere. */
  static Step showing(Json resource, Action action) {
    String note = (resource.text("state") + " " + resource.text("closeReason")).strip();
    if (!resource.list("unknownGuids").isEmpty()) {
      note = "no port has " + String.join(", ", resource.texts("unknownGuids"));
    } else if (!resource.list("warnings").isEmpty()) {
      note = "GET /v1/" + resource.text("name") + " shows warnings about its file";
    }
    return new Step(resource.text("name"), action, note);
  }
}
