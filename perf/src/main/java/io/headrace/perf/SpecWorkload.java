package io.headrace.perf;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.dataformat.toml.TomlMapper;
import io.headrace.cli.console.Console;
import io.headrace.cli.settings.BadSettingException;
import io.headrace.cli.settings.Setting;
import io.headrace.cli.settings.SettingsFile;
import io.headrace.cli.spec.SpecReader;
import io.headrace.error.BadInputException;
import io.headrace.error.HeadraceException;
import io.headrace.error.StoreFullException;
import io.headrace.perf.Result.Figure;
import io.headrace.spec.StoreSpec;
import java.io.IOException;
import java.io.UncheckedIOException;

/** The relay with a user's own fields and consumers, beside a plain copy of as many bytes. It has no target. */
record SpecWorkload(String file, ObjectNode settings, StoreSpec spec, int length) {
    static final int DEFAULT_LENGTH = 128;

    /** A time in TOML may be {@code inf}. */
    private static final JsonMapper JSON = JsonMapper.builder()
            .disable(JsonWriteFeature.WRITE_NAN_AS_STRINGS)
            .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
            .build();

    /** The spec's own name is not used and nothing is kept, so a store that is serving under it comes to no harm. */
    static SpecWorkload read(String file, int length) throws IOException {
        ObjectNode settings = SettingsFile.read(file, new TomlMapper()).put("keep", false);
        StoreSpec spec;
        try {
            spec = SpecReader.read(Setting.root(settings));
        } catch (BadSettingException | BadInputException e) {
            throw new BadInputException(file + ": " + e.getMessage());
        }
        if (spec.consumers().stream().anyMatch(consumer -> consumer.maxRate().isPresent())) {
            throw new BadInputException(file + ": max_rate would be all that is timed; leave it out");
        }
        spec.fieldNames().stream()
                .filter(name -> !spec.fields().containsKey(name))
                .forEach(name ->
                        Console.note("`" + name + "` is not under [fields], so it is timed as " + length + " bytes"));
        return new SpecWorkload(file, settings, spec, length);
    }

    /** The host of the process lane. */
    static void main(String[] arguments) throws IOException {
        try {
            Rig.host(arguments[0], decode(arguments[1]));
        } catch (HeadraceException e) {
            Console.error(String.valueOf(e.getMessage()));
        }
    }

    /** For another process, which cannot read the file again if it was a pipe. */
    String encode() {
        try {
            return JSON.writeValueAsString(settings);
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }

    static StoreSpec decode(String settings) throws IOException {
        return SpecReader.read(Setting.root(JSON.readTree(settings)));
    }

    Result run(Lane lane) {
        try (Rig rig = Rig.of(lane, spec, name -> new ChildJvm(SpecWorkload.class, name, encode()));
                SpecRelay relay = new SpecRelay(rig.client(), length)) {
            double[] micros = Rounds.medianMicros(Task.repeating(relay), Task.repeating(relay.copyFloor()));
            relay.idleConsumers().forEach(name -> Console.warning(name + " got no samples, and is not in the figure"));
            return new Figure("relay", lane.toString(), "spec", micros[0], "us")
                    .beside(micros[1], "copy floor of " + relay.rows() + " samples");
        } catch (BadInputException | StoreFullException e) {
            throw new BadInputException(file + " cannot be relayed: " + e.getMessage());
        }
    }
}
