package dev.weft.gateway.rest;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.api.HttpBody;
import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;
import com.google.protobuf.StringValue;
import com.google.protobuf.UnsafeByteOperations;
import dev.weft.gateway.api.Endpoint;
import dev.weft.gateway.routing.Router;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.limit.Admission;
import io.grpc.Metadata;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.List;
import java.util.regex.Pattern;

/** Serves one HTTP request by one gRPC call. */
final class Transcoder {
  private static final int CHUNK_BYTES = 64 * 1024;
  private static final Pattern ACCEPTS_GZIP =
      Pattern.compile("(?i)(^|,)\\s*gzip\\s*(,|$|;\\s*q=(1|0\\.0*[1-9]))");

  private final Router router;

  Transcoder(Router router) {
    this.router = router;
  }

  void serve(
      Endpoint endpoint, List<String> segments, HttpServletRequest http, HttpServletResponse out)
      throws IOException {
    try (var admission = new Admission()) {
      Message request = Requests.message(endpoint, segments, http, admission);
      if (endpoint.download()) {
        admission.download();
      } else if (endpoint.eventStream() || Admission.waits(request)) {
        admission.stay();
      }
      relay(endpoint, request, http, out, admission);
    }
  }

  private void relay(
      Endpoint endpoint,
      Message request,
      HttpServletRequest http,
      HttpServletResponse out,
      Admission admission)
      throws IOException {
    Metadata headers = Requests.headers(http);
    ClientSocket client = ClientSocket.of(http);
    boolean oneAnswer = !endpoint.rpc().proto().isServerStreaming();
    try (var call =
        new BlockingCall(router.newCall(endpoint.rpc(), request), oneAnswer, headers, client)) {
      FieldDescriptor upload = endpoint.upload();
      if (upload == null) {
        call.send(request);
      } else {
        upload(call, request, upload, http);
      }
      call.finishSending();
      if (endpoint.download()) {
        download(call, http, out);
      } else if (endpoint.eventStream()) {
        EventStream.serve(call, http, out);
      } else {
        Message answer = requireNonNull(call.next());
        var _ = call.next(); // An error may follow the message.
        admission.answer(answer, !endpoint.rpc().change());
        Answers.json(out, answer);
      }
    }
  }

  /** The first message carries the other fields. A refusal from the owner stops the reading. */
  private static void upload(
      BlockingCall call, Message first, FieldDescriptor field, HttpServletRequest http) {
    Message.Builder piece = first.toBuilder();
    HttpBody.Builder chunk =
        HttpBody.newBuilder().setContentType(requireNonNullElse(http.getContentType(), ""));
    for (boolean more = true; more && call.awaitRoom(); piece.clear(), chunk.clear()) {
      byte[] bytes = Requests.read(http, CHUNK_BYTES);
      chunk.setData(UnsafeByteOperations.unsafeWrap(bytes));
      call.send(piece.setField(field, chunk.build()).build());
      more = bytes.length == CHUNK_BYTES;
    }
  }

  private static void download(BlockingCall call, HttpServletRequest http, HttpServletResponse out)
      throws IOException {
    var first = (HttpBody) requireNonNullElse(call.next(), HttpBody.getDefaultInstance());
    Answers.setType(out, first.getContentType());
    out.setHeader("Vary", "Accept-Encoding");
    if (first.getExtensionsCount() > 0) {
      String fileName = first.getExtensions(0).unpack(StringValue.class).getValue();
      out.setHeader("Content-Disposition", "attachment; filename=\"" + fileName + '"');
    }
    try {
      if (ACCEPTS_GZIP.matcher(requireNonNullElse(http.getHeader("Accept-Encoding"), "")).find()) {
        out.setHeader("Content-Encoding", "gzip");
        var gzip = new Gzip(out.getOutputStream());
        copy(first, call, gzip::write);
        gzip.finish();
      } else {
        copy(first, call, data -> data.writeTo(out.getOutputStream()));
      }
    } catch (ApiException e) {
      if (out.isCommitted()) {
        ClientSocket.of(http).abort();
      } else {
        out.reset();
      }
      throw e;
    }
  }

  private static void copy(HttpBody first, BlockingCall rest, Sink to) throws IOException {
    for (Message chunk = first; chunk != null; chunk = rest.next()) {
      to.write(((HttpBody) chunk).getData());
    }
  }

  private interface Sink {
    void write(ByteString data) throws IOException;
  }
}
