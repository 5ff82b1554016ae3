package dev.weft.kit.rpc;

import com.google.protobuf.Message;
import java.security.GeneralSecurityException;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.PBEKeySpec;

/** Keeps what is stored of a password from being a quick test for guesses at it. */
public final class Secrets {
  private static final int ITERATIONS = 100_000;
  private static final int HASH_BITS = 256;

  private Secrets() {}

  /** PBKDF2. The salt is not empty. */
  public static byte[] slowHash(String secret, byte[] salt) {
    try {
      return SecretKeyFactory.getInstance("PBKDF2WithHmacSHA256")
          .generateSecret(new PBEKeySpec(secret.toCharArray(), salt, ITERATIONS, HASH_BITS))
          .getEncoded();
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }

  /** Whether a {@code debug_redact} field is set, in a message or in its singular parts. */
  static boolean areIn(Message message) {
    return message.getAllFields().entrySet().stream()
        .anyMatch(
            field ->
                field.getKey().getOptions().getDebugRedact()
                    || (field.getValue() instanceof Message part && areIn(part)));
  }
}
