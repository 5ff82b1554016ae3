package dev.weft.testing;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParseException;
import com.google.gson.JsonParser;

/** Weft refused a call. The message is the call and the API's own message. */
public final class WeftException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final int status;
  private final String reason;

  private WeftException(String call, int status, String reason, String message) {
    super(call + " answered " + status + ": " + message);
    this.status = status;
    this.reason = reason;
  }

  static WeftException of(String call, int status, String body) {
    JsonObject error;
    try {
      error = JsonParser.parseString(body).getAsJsonObject().getAsJsonObject("error");
    } catch (JsonParseException | IllegalStateException | ClassCastException notTheApis) {
      error = null;
    }
    if (error == null || !error.has("message") || !error.has("details")) {
      return new WeftException(call, status, "", body.strip());
    }
    String reason =
        error.getAsJsonArray("details").asList().stream()
            .map(JsonElement::getAsJsonObject)
            .filter(detail -> detail.has("reason"))
            .map(detail -> detail.get("reason").getAsString())
            .findFirst()
            .orElse("");
    return new WeftException(call, status, reason, error.get("message").getAsString());
  }

  /** The HTTP status, such as 404. */
  public int status() {
    return status;
  }

  /** The API's stable name for the cause, such as {@code ADAPTER_NOT_FOUND}, or empty. */
  public String reason() {
    return reason;
  }
}
