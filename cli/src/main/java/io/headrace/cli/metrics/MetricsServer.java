package io.headrace.cli.metrics;

import io.headrace.Store;
import io.headrace.StoreMonitor;
import io.headrace.error.HeadraceException;
import io.prometheus.metrics.exporter.httpserver.HTTPServer;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;

/**
 * Serves a store's metrics to Prometheus. Start it before the store is made, so that a port that is in use is refused
 * while nothing has changed.
 */
public final class MetricsServer implements AutoCloseable {
    private final PrometheusRegistry registry = new PrometheusRegistry();
    private final InetAddress host;
    private final HTTPServer server;
    private final List<StoreMonitor> monitors = new ArrayList<>();

    /** @param address {@code PORT} on loopback, or {@code HOST:PORT}. Port 0 is any that is free */
    public MetricsServer(String address) {
        InetSocketAddress socket = MetricsAddress.parse(address);
        host = socket.getAddress();
        try {
            server = HTTPServer.builder()
                    .inetAddress(host)
                    .port(socket.getPort())
                    .registry(registry)
                    .buildAndStart();
        } catch (IOException e) {
            throw new HeadraceException("cannot serve metrics at " + url(socket.getPort()) + ": " + e.getMessage(), e);
        }
    }

    /** Call once. Until then, a scrape finds no metrics. */
    public void publish(Store store) {
        // The sequencer has a monitor of its own, so that it never waits for a scrape.
        Timings timings = new Timings(monitorOf(store)::spec);
        registry.register(new Counters(monitorOf(store)));
        registry.register(timings);
        store.observe(timings);
    }

    public String url() {
        return url(server.getPort());
    }

    @Override
    public void close() {
        server.close();
        monitors.forEach(StoreMonitor::close);
    }

    private StoreMonitor monitorOf(Store store) {
        monitors.add(StoreMonitor.open(store.directory().toString()));
        return monitors.getLast();
    }

    private String url(int port) {
        String name = host instanceof Inet6Address ? "[" + host.getHostAddress() + "]" : host.getHostAddress();
        return "http://" + name + ":" + port + "/metrics";
    }
}
