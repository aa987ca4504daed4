package io.headrace.network;

import static io.headrace.testing.Numbers.put;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.headrace.Client;
import io.headrace.Listen;
import io.headrace.error.TimedOutException;
import io.headrace.internal.layout.GatewayLayout;
import io.headrace.internal.layout.NetworkLayout;
import io.headrace.internal.net.Address;
import io.headrace.testing.Eventually;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Who gets in, and what the link gives away. */
class AdmissionTest extends NetworkFixture {
    private static final int GREETING_BYTES = 44;

    @ParameterizedTest(name = "TLS: {0}")
    @ValueSource(booleans = {false, true})
    void onlyTheTokenLetsInAndItIsNeverShown(boolean isTls) throws IOException {
        Client local = listen(small(train(1)), Listen.on("0").tls(isTls));
        String token = store.token();
        String secret = token.substring(0, 32);
        Wiretap tap = wiretap();
        for (String wrong :
                List.of("0".repeat(32) + token.substring(32), secret + "." + "0".repeat(64), "1".repeat(32))) {
            assertBadInput(() -> Client.attach(tap.address(), wrong), "the token is not that of the store");
        }
        assertThatThrownBy(() -> Client.attach(token, tap.address())).hasMessageNotContaining(secret);
        assertThat(local.stats().clients()).isOne();

        Client client = through(tap);
        put(client, draft -> draft.text("prompt", List.of("a private prompt")), 1);
        String wire = new String(tap.calls(), ISO_8859_1) + new String(tap.replies(), ISO_8859_1);
        assertThat(wire.contains("a private prompt")).isEqualTo(!isTls);
        assertThat(List.of(
                        wire, commandOf(gateway().orElseThrow()), client.stats().toString(), warnings.toString()))
                .noneMatch(text -> text.contains(secret));
        assertThat(Files.getPosixFilePermissions(store.directory().resolve(GatewayLayout.NAME)))
                .isEqualTo(PosixFilePermissions.fromString("rw-------"));

        if (!isTls) {
            try (Socket replay = connect()) {
                replay.getOutputStream().write(Arrays.copyOfRange(tap.calls(), 128, 192));
                assertThat(replay.getInputStream().readAllBytes())
                        .hasSize(GREETING_BYTES + NetworkLayout.PROOF_BYTES)
                        .endsWith(new byte[NetworkLayout.PROOF_BYTES]);
            }
        }
    }

    @Test
    void idleAndGarbledConnectionsMakeWayForACallerWithTheToken() throws IOException {
        listen(small(train(1)), Listen.on("0").tls(true));
        Random random = new Random(2);
        for (int i = 0; i < 20; i++) {
            byte[] garbage = new byte[random.nextInt(300)];
            random.nextBytes(garbage);
            try (Socket socket = connect()) {
                socket.getOutputStream().write(garbage);
            }
        }
        List<Socket> idle = new ArrayList<>();
        while (idle.size() < 300) {
            idle.add(closeLater(connect()));
        }

        idle.getFirst().setSoTimeout(5000);
        assertThat(idle.getFirst().getInputStream().readAllBytes()).hasSizeLessThanOrEqualTo(GREETING_BYTES);
        assertThat(put(remote(), 1)).hasSize(1);
        assertThat(idle.getLast().getInputStream().readAllBytes()).hasSize(GREETING_BYTES);
    }

    @Test
    void aStoreListensOnlyWhereAndWhileItIsAskedTo() throws IOException {
        Client local = host(small(train(1)).keep(true));
        assertThat(Arrays.asList(store.address(), store.token(), local.address()))
                .containsOnlyNulls();
        assertThat(gateway()).isEmpty();
        assertBadInput(() -> store.listen("70000"), "PORT or HOST:PORT");
        try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            assertThatThrownBy(() -> store.listen("" + taken.getLocalPort()))
                    .hasMessage("cannot listen on 127.0.0.1:" + taken.getLocalPort() + ": Address already in use");
        }

        String address = store.listen("0").address();
        String token = store.token();
        assertThat(address).startsWith("127.0.0.1:");
        store.close();
        Eventually.holds("the gateway has ended", () -> gateway().isEmpty());
        assertThat(host(small(train(1)).keep(true)).address()).isNull();
        assertThatThrownBy(() -> Client.attach(address, token, Duration.ZERO))
                .isInstanceOf(TimedOutException.class)
                .hasMessageContaining("no store answers at " + address);
    }

    private Socket connect() throws IOException {
        Socket socket = new Socket(
                InetAddress.getLoopbackAddress(), Address.parse(store.address()).port());
        socket.setSoTimeout((int) Eventually.PATIENCE.toMillis());
        return socket;
    }
}
