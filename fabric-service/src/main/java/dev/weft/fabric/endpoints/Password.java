package dev.weft.fabric.endpoints;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.HashCode;
import com.google.common.hash.Hashing;
import com.google.common.primitives.Bytes;
import dev.weft.kit.rpc.Secrets;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A salted hash that recognises a password. */
public final class Password {
  private static final int SALT_BYTES = 16;

  private final byte[] stored;
  // Clients send the password with every request, so only the first pays for the slow hash.
  private volatile @Nullable HashCode known;

  Password(byte[] stored) {
    this.stored = stored;
  }

  static Password of(String text) {
    byte[] salt = new byte[SALT_BYTES];
    new SecureRandom().nextBytes(salt);
    var password = new Password(slowHash(salt, text));
    password.known = password.quickHash(text);
    return password;
  }

  public boolean matches(String text) {
    HashCode quick = quickHash(text);
    if (known == null && MessageDigest.isEqual(stored, slowHash(stored, text))) {
      known = quick;
    }
    return quick.equals(known);
  }

  byte[] stored() {
    return stored;
  }

  private HashCode quickHash(String text) {
    return Hashing.hmacSha256(stored).hashString(text, UTF_8);
  }

  private static byte[] slowHash(byte[] startsWithSalt, String text) {
    byte[] salt = Arrays.copyOf(startsWithSalt, SALT_BYTES);
    return Bytes.concat(salt, Secrets.slowHash(text, salt));
  }
}
