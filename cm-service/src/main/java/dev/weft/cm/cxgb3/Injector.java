package dev.weft.cm.cxgb3;

import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.UnknownFieldSet;
import dev.weft.api.internal.v1.Cpl;
import dev.weft.api.internal.v1.DeviceMessage;
import dev.weft.api.v1.InjectCplRequest;
import dev.weft.api.v1.InjectCplResponse;
import dev.weft.cm.connection.ListenEndpoint;
import dev.weft.cm.tid.Client;
import dev.weft.cm.tid.Demultiplexer;
import dev.weft.cm.tid.Owner;
import dev.weft.kit.error.ApiException;
import java.util.Arrays;
import java.util.List;

/** Dispatches a message that a user made up. At worst it costs the connection that it names. */
public final class Injector {
  private static final List<String> FLAGS = List.of("BUF_DONE", "BAD_MSG", "UNKNOWN_TID");

  private Injector() {}

  public static InjectCplResponse inject(T3Device t3, InjectCplRequest request) {
    DeviceMessage message = build(request).setAdapterUid(t3.adapterUid()).build();
    Owner owner = Demultiplexer.ownerOf(t3.device, message);
    if (owner != null
        && !(owner.client() instanceof Probe)
        && !Demultiplexer.isPastTheTable(t3.device, message)) {
      admit(owner.context(), message);
    }
    Demultiplexer.Verdict verdict = Demultiplexer.inject(t3.device, message);
    var answer =
        InjectCplResponse.newBuilder()
            .setOutcome(Recorder.outcome(verdict.result()))
            .setResult(verdict.flags());
    for (int bit = 0; bit < FLAGS.size(); bit++) {
      if ((verdict.flags() >> bit & 1) != 0) {
        answer.addFlags(FLAGS.get(bit));
      }
    }
    Client client = verdict.client();
    return answer.setClient(client == null ? "" : Clients.nameOf(client)).build();
  }

  /** Refuses what would leave the host and the chip at odds over who has an id. */
  private static void admit(Object context, DeviceMessage message) {
    if (message.hasActEstablish() || message.hasPassAcceptReq()) {
      throw unsafe(
          "Only the chip can give the iWARP client a new TID. Name an entry of a client that you"
              + " registered.");
    }
    if (context instanceof ListenEndpoint listener) {
      if (!listener.isOpen()) {
        throw unsafe("That listener waits for the chip's own reply. Try again.");
      }
      return;
    }
    T3Messenger messenger = IwchClient.messengerOf(context);
    if (message.hasActOpenRpl() && !messenger.openIsQueued()) {
      throw unsafe(
          "The chip will answer that connect itself. HOLD the neighbour first, and then connect.");
    }
    if (message.hasActOpenRpl() && message.getActOpenRpl() == Cpl.Status.NONE) {
      throw unsafe("ACT_OPEN_RPL is never sent on success. Give a status other than 0.");
    }
    messenger.mislead();
  }

  private static DeviceMessage.Builder build(InjectCplRequest request) {
    int opcode = Opcodes.parse(request.getOpcode());
    var message = DeviceMessage.newBuilder().setTid(request.getTid());
    FieldDescriptor field = DeviceMessage.getDescriptor().findFieldByNumber(opcode);
    if (field == null) {
      var unknown = UnknownFieldSet.newBuilder();
      return message.setUnknownFields(
          (opcode == 0 ? unknown : unknown.mergeVarintField(opcode, 0)).build());
    }
    message.setField(
        field,
        switch (field.getJavaType()) {
          case ENUM -> status(request.getStatus()).getValueDescriptor();
          case BYTE_STRING -> request.getData();
          default -> message.getField(field);
        });
    switch (message.getCplCase()) {
      case ACT_OPEN_RPL -> message.setTid(request.getTosTid());
      case ACT_ESTABLISH -> message.getActEstablishBuilder().setAtid(request.getTosTid());
      case PASS_ACCEPT_REQ -> message.getPassAcceptReqBuilder().setStid(request.getTosTid());
      case RDMA_TERMINATE -> message.getRdmaTerminateBuilder().setDescription("it was injected");
      default -> {}
    }
    return message;
  }

  private static Cpl.Status status(int number) {
    Cpl.Status status = Cpl.Status.forNumber(number);
    if (status == null) {
      List<Integer> known =
          Arrays.stream(Cpl.Status.values())
              .filter(value -> value != Cpl.Status.UNRECOGNIZED)
              .map(Cpl.Status::getNumber)
              .toList();
      throw ApiException.invalidArgument(
          "INVALID_STATUS", "The T3 has no status %d. Use one of %s.".formatted(number, known));
    }
    return status;
  }

  private static ApiException unsafe(String message) {
    return ApiException.failedPrecondition("CANNOT_INJECT", message);
  }
}
