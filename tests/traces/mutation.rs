//! Damaged traces and formulas get a verdict or an error, and never a panic.

use rtlmon_frontend::{Elaborator, Syntax};
use rtlmon_support::SourceFile;
use rtlmon_trace_check::{
    CheckOptions, EventOptions, EventProperty, Waveform, check, check_events, to_fst,
};

use crate::in_memory;
use crate::support::Scratch;
use crate::support::mutation::survive;

const DESIGN: &str = "module t (input clk, a, input [3:0] v, input enum logic [1:0] {IDLE, RUN} s, input [69:0] w);
p: assert property (@(posedge clk) a |=> v != $past(v) && s == IDLE || w[69]);\nalways_comb assert (v != 3);\nendmodule";
const VCD: &str = "$date today $end\n$timescale 1 ns $end\n$scope module t $end\n$var wire 1 ! clk $end\n$var wire 1 \" a $end
$var wire 4 #a v [3:0] $end\n$var reg 2 s s $end\n$var wire 70 wide w[69:0] $end\n$var real 64 r r $end\n$upscope $end
$comment rtlmon window: posedge t.clk begins at cycle 7 $end\n$enddefinitions $end\n#0\n$dumpvars\n0!\n1\"\nbx #a\nb0 s\nb1 wide\nr0.5 r\n$end
#5\n1!\nb11 #a\n#10\n0!\n$dumpoff x! $end\n#15\n$dumpon 1! $end\n$comment c $end\n#20\n0!\nbz1 wide\n#25\n1!\n#30\n0!\n#35\n1!\n";
const CSV: [&str; 2] = [
    "A title\n\nTime [s],clk,a,v[3:0],s,w\n-1e-9,0,True,0x3,IDLE,5\n0.0,1,0,1010,RUN,'hff\n# \
     note\n2.5e-9,0,\"1\",x,1,-1\n3e-9,1,1,7,0,0\n",
    "Sample in Buffer;a;u/v[3:0];v;s;w\nRadix - \
     UNSIGNED;BINARY;HEX;HEX;OCTAL;SIGNED\n0;1;f;a;1;-3\n1;0;0;3;0;12\n",
];
const SEQUENCE: &str =
    "-- c\n\u{1}<initial\nstate>\u{2}\n\"A !1\"\n \"i\"\r\n\"B\"\n[]\n\"A !2\"\n<deadlock>\n[]\n";
const PROPERTIES: [(&str, &str); 4] = [
    (
        "f.mcl",
        "library l.mcl end_library macro M (P, Q) = mu X . (Q or <P> X) end_macro (* c *)\n[true* \
         . 'A !\\([0-9]\\)\\1*'] M (not \"B\" # \"\", L (\"B\")) and not <(nil | \"i\"?)+> @ equ \
         [\"x\"] -| implies nu Y . [true] Y",
    ),
    (
        "f.seq",
        "note\n<while> ~\"B\" & [A.*] <until> (\"i\" | <any> ^ \
         [[[:alpha:]]])\n\"B\"+\n\u{1}c\u{2}<any>*\n<deadlock>\n[]\n\"A\"\n",
    ),
    (
        "f.aut",
        "des (0, 4, 3)\n(0, \"A !1\", 1)\n(0, \"A !1\", 2)\n(1, i, 2)\n(2, B, 0)\n",
    ),
    (
        "f.mtl",
        "module m; reset \"R\"; // \"c\nassert a: always ('A.*' -> (eventually[1:4] \"B\") && once \
         \"\\\"\");\ncover c: sum[4](\"i\") > 1'd0 until true;\n",
    ),
];

#[test]
fn waveforms() {
    let syntax = Syntax::from_files(&[SourceFile::new("t.sv", DESIGN)]).unwrap();
    let design = Elaborator::new(&syntax, &[]).unwrap().finish().unwrap();
    let fst = to_fst(Waveform::of(&in_memory("t.vcd", VCD)).unwrap(), "test").unwrap();
    for (name, original) in [
        ("t.vcd", VCD.as_bytes()),
        ("t.csv", CSV[0].as_bytes()),
        ("t.csv", CSV[1].as_bytes()),
        ("t.fst", &fst),
    ] {
        let read = |bytes: &[u8]| {
            Waveform::of(&in_memory(name, bytes))
                .and_then(|waveform| check(&design, waveform, &CheckOptions::default()))
        };
        survive(name, original, 1_000, &|bytes| read(bytes).is_ok());
    }
}

#[test]
fn event_traces_and_their_properties() {
    let scratch = Scratch::with(&[("l.mcl", "macro L (A) = <A> true end_macro")]);
    let options = EventOptions::default();
    let checks = |properties: &[EventProperty], trace: &[u8]| {
        check_events(
            properties,
            &in_memory("t.seq", trace),
            &options,
            &mut |_| Ok(()),
        )
        .is_ok()
    };

    let read = |name: &str, text: &[u8]| {
        scratch.write(name, text);
        EventProperty::read(&scratch.path(name), &options)
    };
    for (name, text) in PROPERTIES {
        survive(name, text.as_bytes(), 500, &|bytes| {
            read(name, bytes).is_ok_and(|property| checks(&[property], SEQUENCE.as_bytes()))
        });
    }

    let all = PROPERTIES.map(|(name, text)| read(name, text.as_bytes()).unwrap());
    survive("t.seq", SEQUENCE.as_bytes(), 300, &|bytes| {
        checks(&all, bytes)
    });
}

#[test]
fn an_fst_index_cannot_ask_for_a_billion_signals() {
    let mut fst = to_fst(Waveform::of(&in_memory("t.vcd", VCD)).unwrap(), "test").unwrap();
    let number = |at: usize| u64::from_be_bytes(fst[at..at + 8].try_into().unwrap()) as usize;
    let after = |block: &usize| Some(block + 1 + number(block + 1));
    let values = std::iter::successors(Some(0), after)
        .find(|&block| fst[block] == 8)
        .unwrap();
    let end = after(&values).unwrap();
    let index_end = end - 32 - number(end - 16);
    let index = index_end - number(index_end);
    fst[values] = 1;
    fst[index..index + 5].copy_from_slice(&[0xf0, 0xff, 0xff, 0xff, 0x0f]);

    let error = Waveform::of(&in_memory("t.fst", &fst)).err().unwrap();
    assert!(
        error.message.contains("has an impossible type or size"),
        "{}",
        error.message
    );
}
