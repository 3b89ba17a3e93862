"""Simulated recordings, written in the formats that people bring."""

import struct

import edfio
import mne
import numpy as np
import pybv

HZ = 100
CHANNELS = ["C3", "Cz", "C4"]
SAMPLES = np.arange(8) * 250 + 137
EVENTS = ["left", "right"] * 4
SPIKE = 400


def signals(seed=0, seconds=22):
    """Noise in microvolts, with a spike on C3 at each event."""
    noise = np.random.default_rng(seed).normal(0, 10, (3, seconds * HZ))
    noise[0, SAMPLES] = SPIKE
    return noise


def simulated_raw(seed=0, first_samp=0, order=(0, 1, 2)):
    info = mne.create_info([CHANNELS[place] for place in order], HZ, "eeg")
    raw = mne.io.RawArray(signals(seed)[list(order)] * 1e-6, info, first_samp, verbose="error")
    return raw.set_annotations(mne.Annotations(SAMPLES / HZ, 1, EVENTS))


def save(raw, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    if ".fif" in path.name:
        raw.save(path, verbose="error")
    elif path.suffix == ".vhdr":
        # MNE's export rounds onsets down, which moves some by a sample.
        events = [
            {"onset": int(at), "description": name, "type": "Comment"}
            for at, name in zip(SAMPLES, EVENTS, strict=True)
        ]
        facts = {"sfreq": HZ, "ch_names": raw.ch_names, "fname_base": path.stem, "folder_out": path.parent}
        pybv.write_brainvision(data=raw.get_data(), events=events, **facts)
    else:
        mne.export.export_raw(path, raw, verbose="error")
    return path


def write_edf(path, channels, unit="uV", limit=500, annotations=None):
    """`channels` holds (name, samples) or (name, samples, rate)."""
    file, signal = (edfio.Bdf, edfio.BdfSignal) if path.suffix == ".bdf" else (edfio.Edf, edfio.EdfSignal)
    made = [
        signal(
            np.asarray(samples, float),
            (*rate, HZ)[0],
            label=name,
            physical_dimension=unit,
            physical_range=(-limit, limit),
        )
        for name, samples, *rate in channels
    ]
    file(made, annotations=annotations and [edfio.EdfAnnotation(*each) for each in annotations]).write(path)
    return path


def write_text(path, columns, separator=",", decimal=".", opening="", encoding="utf-8", newline="\n"):
    cells = [[str(value).replace(".", decimal) for value in column] for column in columns.values()]
    rows = [separator.join(row) for row in [columns, *zip(*cells, strict=True)]]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(opening + "\n".join(rows) + "\n", encoding, newline=newline)
    return path


def text_columns(seed=0, lost=()):
    """A headset's export of `signals`, without the samples that are `lost`."""
    values = signals(seed).round(3)
    marker = np.zeros(values.shape[1], int)
    marker[SAMPLES] = [1, 2] * 4
    times = (1.5e9 + np.arange(len(marker)) / HZ).round(3)
    columns = {"timestamps": times, **dict(zip(CHANNELS, values, strict=True)), "Marker0": marker}
    return {name: np.delete(column, np.array(lost, int)) for name, column in columns.items()}


def write_xdf(path, streams):
    """Each stream is (name, type, rate, channels' names, timestamps, a row of values a sample)."""

    def sized(content):
        return struct.pack("<BI", 4, len(content)) + content

    def chunk(tag, content, stream=None):
        return sized(
            struct.pack("<H", tag) + (b"" if stream is None else struct.pack("<I", stream)) + content
        )

    parts = [b"XDF:", chunk(1, b"<info><version>1.0</version></info>")]
    for number, (name, kind, rate, labels, times, rows) in enumerate(streams):
        is_text = isinstance(rows[0][0], str)
        channels = "".join(f"<channel><label>{label}</label></channel>" for label in labels)
        header = (
            f"<info><name>{name}</name><type>{kind}</type><channel_count>{len(labels)}</channel_count>"
            f"<nominal_srate>{rate}</nominal_srate><desc><channels>{channels}</channels></desc>"
            f"<channel_format>{'string' if is_text else 'double64'}</channel_format></info>"
        )
        samples = b"".join(
            struct.pack("<Bd", 8, time)
            + (sized(row[0].encode()) if is_text else np.asarray(row, "<f8").tobytes())
            for time, row in zip(times, rows, strict=True)
        )
        parts += [
            chunk(2, header.encode(), number),
            chunk(3, struct.pack("<BI", 4, len(rows)) + samples, number),
        ]
    path.write_bytes(b"".join(parts))
    return path


def write_bci2000(path, microvolts, codes, gain=0.02, offset=100):
    def header(length):
        return (
            f"BCI2000V= 1.1 HeaderLen= {length:5} SourceCh= 3 StatevectorLen= 1 DataFormat= int16\r\n"
            "[ State Vector Definition ]\r\nStimulusCode 8 0 0 0\r\n[ Parameter Definition ]\r\n"
            f"Source int SamplingRate= {HZ}Hz 256 1 % // the rate\r\n"
            f"Source list ChannelNames= 3 {' '.join(CHANNELS)} // the names\r\n"
            f"Source floatlist SourceChGain= 3 {gain} {gain}muV {gain / 1000:f}mV 1 % % // the gains\r\n"
            f"Source floatlist SourceChOffset= 3 {offset} {offset} {offset} 0 % % // the offsets\r\n\r\n"
        ).encode()

    frames = np.zeros(len(codes), [("signals", "<i2", 3), ("state", "u1")])
    frames["signals"], frames["state"] = np.rint(microvolts.T / gain + offset), codes
    path.write_bytes(header(len(header(0))) + frames.tobytes())
    return path
