//! The loop that runs instructions, and the runs of them that it takes in one step.
//!
//! A fused run is its instructions' own methods one after another, so it cannot differ from them. It saves
//! the jumps between them, and the compiler drops the flags that a later one overwrites.

use super::{
    Cpu, Exit, Op, Program,
    instructions::{Flow, Running},
    program::ERASED,
    taint::Use,
    translator::{HEAT_PER_STEP, MAX_BLOCK_CYCLES},
};

/// The most words that a fused run spans.
pub const WINDOW: usize = 12;
/// The most cycles that a fused run takes before its last instruction begins.
pub const FUSED_CYCLES: u64 = 12;

macro_rules! dispatch {
    (single { $($single:ident)* } fused { $($fused:ident: $($part:ident)+;)* }) => {
        /// An instruction by its mnemonic, or a fused run of them.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[allow(non_camel_case_types)]
        pub enum Kind {
            $($single,)*
            $($fused,)*
            /// DEC, or SBIW by one, and then a BRNE back to it: the loop of a short delay.
            countdown,
        }

        impl Kind {
            /// How many kinds are single instructions. They come first.
            pub const SINGLE: usize = [$(Self::$single),*].len();
        }

        pub const FUSIONS: &[(Kind, &[Kind])] = &[$((Kind::$fused, &[$(Kind::$part),+])),*];

        #[inline(always)]
        fn run(running: &mut Running, ops: &[Op]) {
            let last = ops.len().checked_sub(WINDOW).expect("a program ends with erased words");
            'jumped: while running.cycle < running.limit {
                if running.pc > last {
                    running.leave(0, 0, Exit::Erased);
                    return;
                }
                while running.cycle < running.limit {
                    debug_assert!(running.pc <= last);
                    // SAFETY: every jump is checked above. Without one, a step passes a window at most, and none
                    // passes the first of the two windows of erased words that end each of a `Program`'s lists.
                    // A check here as well costs three host instructions a step, which is a tenth of them.
                    let window = unsafe { ops.get_unchecked(running.pc..running.pc + WINDOW) };
                    match window[0].kind {
                        $(Kind::$single => match running.$single(&window[0]) {
                            Flow::Next => {}
                            Flow::Jumped => continue 'jumped,
                            Flow::Leave => return,
                        })*
                        $(Kind::$fused => {
                            let mut _at = 0;
                            $(
                                match running.$part(&window[_at]) {
                                    Flow::Next => _at += const { Kind::$part.words() },
                                    Flow::Jumped => continue 'jumped,
                                    Flow::Leave => return,
                                }
                            )+
                        })*
                        Kind::countdown => {
                            running.count_down(&window[0], &window[1]);
                            continue 'jumped;
                        }
                    }
                }
            }
        }

        #[inline(always)]
        fn run_single(running: &mut Running, op: &Op) -> Flow {
            match op.kind {
                $(Kind::$single => running.$single(op),)*
                _ => unreachable!("only a list of fused runs holds one"),
            }
        }
    };
}

dispatch! {
    single {
        add adc sub subi sbc sbci neg cp cpi cpc inc dec adiw sbiw and andi or ori eor com lsr asr ror swap
        mul muls mulsu fmul fmuls fmulsu mov movw ldi ldd ld_inc ld_dec std st_inc st_dec lds lds_io sts
        sts_io in_passive in_io in_sreg in_sp out_io out_sreg out_sp lpm lpm_inc elpm spm push pop bset bclr
        cli bst bld sbi cbi breq brne brcs brcc brmi brpl brlt brge brbs brbc cpse sbrc sbrs sbic sbis
        sbic_io sbis_io rjmp jmp ijmp eijmp rcall reserve call icall eicall ret reti nop sleep wdr spin
        std_guarded subi_guarded lds_guarded hook illegal erased
    }
    fused {
        // Longer numbers, a byte at a time.
        add_adc: add adc;
        add_adc2: add adc adc;
        add_adc3: add adc adc adc;
        adc2: adc adc;
        adc4: adc adc adc adc;
        sub_sbc: sub sbc;
        sub_sbc3: sub sbc sbc sbc;
        sbc2: sbc sbc;
        subi_sbci: subi sbci;
        subi_sbci3: subi sbci sbci sbci;
        adiw_adc2: adiw adc adc;
        sbiw_sbc2: sbiw sbc sbc;
        lsr_ror: lsr ror;
        lsr_ror3: lsr ror ror ror;
        asr_ror: asr ror;
        asr_ror3: asr ror ror ror;
        ror2: ror ror;
        eor2: eor eor;
        eor4: eor eor eor eor;
        and2: and and;
        or2: or or;
        com2: com com;
        andi2: andi andi;
        adc3: adc adc adc;
        add_adc_adiw: add adc adiw;
        eor3: eor eor eor;
        movw2_eor4: movw movw eor eor eor eor;
        movw2_lsr_ror3: movw movw lsr ror ror ror;
        add_adc3_movw2: add adc adc adc movw movw;
        subi_sbc: subi sbc;
        mov_add_sbc: mov add sbc;
        ldi_eor: ldi eor;
        mov_eor: mov eor;
        mov_andi: mov andi;
        mov_add: mov add;
        lsr2: lsr lsr;
        add2: add add;
        swap_andi: swap andi;
        // Comparisons and their branches.
        cp_cpc: cp cpc;
        cpi_cpc: cpi cpc;
        cp_cpc3: cp cpc cpc cpc;
        cpi_sbci_cpc2: cpi sbci cpc cpc;
        cpc2: cpc cpc;
        cpi_breq: cpi breq;
        cpi_brne: cpi brne;
        cpi_brcs: cpi brcs;
        cpi_brcc: cpi brcc;
        cp_breq: cp breq;
        cp_brne: cp brne;
        cp_brcs: cp brcs;
        cp_brcc: cp brcc;
        cp_cpc_breq: cp cpc breq;
        cp_cpc_brne: cp cpc brne;
        cp_cpc_brcs: cp cpc brcs;
        cp_cpc_brcc: cp cpc brcc;
        cp_cpc_brlt: cp cpc brlt;
        cp_cpc_brge: cp cpc brge;
        cpi_cpc_brne: cpi cpc brne;
        cpi_cpc_brcs: cpi cpc brcs;
        cpi_sbci_brne: cpi sbci brne;
        cp_cpc3_brcs: cp cpc cpc cpc brcs;
        cp_cpc3_brcc: cp cpc cpc cpc brcc;
        cp_cpc3_brne: cp cpc cpc cpc brne;
        cpi_sbci_cpc2_brcs: cpi sbci cpc cpc brcs;
        and_breq: and breq;
        and_brne: and brne;
        or_breq: or breq;
        or_brne: or brne;
        or3_breq: or or or breq;
        sbiw_breq: sbiw breq;
        sbrc_rjmp: sbrc rjmp;
        sbrs_rjmp: sbrs rjmp;
        sbis_rjmp: sbis rjmp;
        cpse_rjmp: cpse rjmp;
        breq_rjmp: breq rjmp;
        brne_rjmp: brne rjmp;
        adiw_cpi_cpc_brne: adiw cpi cpc brne;
        ldi_cpc: ldi cpc;
        ldi_cpc_brne: ldi cpc brne;
        and_brmi: and brmi;
        sub_sbc_breq: sub sbc breq;
        subi_breq: subi breq;
        andi_breq: andi breq;
        andi_brne: andi brne;
        lds_andi: lds andi;
        ldd_and: ldd and;
        cpi_cpc_breq: cpi cpc breq;
        cpi_cpc_brcc: cpi cpc brcc;
        cpi_cpc_brlt: cpi cpc brlt;
        cpi_cpc_brge: cpi cpc brge;
        sbiw_cpc2: sbiw cpc cpc;
        ldi_rjmp: ldi rjmp;
        add_adc_rjmp: add adc rjmp;
        cpi_brne_rjmp: cpi brne rjmp;
        cpi_breq_rjmp: cpi breq rjmp;
        cpi_cpc_breq_rjmp: cpi cpc breq rjmp;
        subi_sbci_cpi_cpc_breq_rjmp: subi sbci cpi cpc breq rjmp;
        dec_cpi_brne: dec cpi brne;
        lds_and_brmi: lds and brmi;
        lds_andi_cpi_brne: lds andi cpi brne;
        lds2_cp_brne: lds lds cp brne;
        and_breq_mov_cpse: and breq mov cpse;
        and_breq_and_breq: and breq and breq;
        andi_ldi_cpi_mov_brne_rjmp: andi ldi cpi mov brne rjmp;
        cpi_breq_ldi_mov: cpi breq ldi mov;
        cp_mov_movw_breq: cp mov movw breq;
        mov_rjmp: mov rjmp;
        cp_sbci_brcc: cp sbci brcc;
        movw_subi_sbci_cp_sbci_brcc: movw subi sbci cp sbci brcc;
        adiw_cp_ldi_cpc_brne: adiw cp ldi cpc brne;
        // Counted loops.
        add_dec_brpl: add dec brpl;
        dec_brpl: dec brpl;
        dec_brne: dec brne;
        subi_brne: subi brne;
        sbiw_brne: sbiw brne;
        subi_sbci_brne: subi sbci brne;
        subi_sbci2_brne: subi sbci sbci brne;
        add_adc_dec_brne: add adc dec brne;
        lsr_ror_dec_brne: lsr ror dec brne;
        add_adc3_dec_brne: add adc adc adc dec brne;
        lsr_ror3_dec_brne: lsr ror ror ror dec brne;
        // Moving data.
        mov2: mov mov;
        mov3: mov mov mov;
        movw2: movw movw;
        ldi2: ldi ldi;
        ldi4: ldi ldi ldi ldi;
        lds2: lds lds;
        lds4: lds lds lds lds;
        sts2: sts sts;
        sts4: sts sts sts sts;
        ldd2: ldd ldd;
        ldd4: ldd ldd ldd ldd;
        std2: std std;
        std4: std std std std;
        ld_inc_st_inc: ld_inc st_inc;
        ld_inc_ldd: ld_inc ldd;
        movw_subi_sbci: movw subi sbci;
        movw_add_adc: movw add adc;
        lds_and_breq: lds and breq;
        lds_cpi_brne: lds cpi brne;
        mov_ldi: mov ldi;
        mov_movw: mov movw;
        movw_ldi: movw ldi;
        movw_eor: movw eor;
        movw_adiw: movw adiw;
        movw_sbiw: movw sbiw;
        movw_ld_inc: movw ld_inc;
        movw_ldd: movw ldd;
        movw_ldd2: movw ldd ldd;
        movw_sub_sbc: movw sub sbc;
        movw2_sub_sbc3: movw movw sub sbc sbc sbc;
        subi_sbci_ldd: subi sbci ldd;
        subi_sbci_lpm: subi sbci lpm;
        ld_inc_adiw: ld_inc adiw;
        ld_inc_adiw_ldd: ld_inc adiw ldd;
        st_inc_cpi_cpc_brne: st_inc cpi cpc brne;
        st_inc_subi_sbci_brcc: st_inc subi sbci brcc;
        ldi_sts: ldi sts;
        ldi_sts_io: ldi sts_io;
        ldi_std: ldi std;
        nop2: nop nop;
        nop3: nop nop nop;
        nop5_std: nop nop nop nop nop std;
        nop6_std: nop nop nop nop nop nop std;
        mov_sbrc_mov_std: mov sbrc mov std;
        movw_add_adc_std: movw add adc std;
        movw_adiw_movw: movw adiw movw;
        mov_movw_ldd: mov movw ldd;
        ldi_std2: ldi std std;
        // Tables in flash.
        movw_lpm: movw lpm;
        movw_lpm_movw_lpm: movw lpm movw lpm;
        movw_subi_sbci_lpm: movw subi sbci lpm;
        movw_subi_sbci_lpm2: movw subi sbci lpm_inc lpm;
        add_adc_subi_sbci_lpm2: add adc subi sbci lpm_inc lpm;
        movw_subi_sbci_lpm_movw_subi_sbci_lpm: movw subi sbci lpm movw subi sbci lpm;
        ldi_add_adc_subi_sbci_lpm2: ldi add adc subi sbci lpm_inc lpm;
        // Bits of a register.
        ldd_and_ldi_brne: ldd and ldi brne;
        ldd_com_and_rjmp: ldd com and rjmp;
        ldd_or_std: ldd or std;
        ori_lds_sts_io: ori lds sts_io;
        or_ldi_eor_sts_io: or ldi eor sts_io;
        // Calls and critical sections.
        push2: push push;
        push4: push push push push;
        pop2: pop pop;
        pop4: pop pop pop pop;
        pop_ret: pop ret;
        pop2_ret: pop pop ret;
        ldi_call: ldi call;
        ldi2_call: ldi ldi call;
        movw_call: movw call;
        in_sreg_cli: in_sreg cli;
        push6: push push push push push push;
        push2_call: push push call;
        push2_in_sreg_push_eor: push push in_sreg push eor;
        pop_out_sreg_pop2_reti: pop out_sreg pop pop reti;
        mov_call: mov call;
        movw2_call: movw movw call;
        ldi3_call: ldi ldi ldi call;
        eor_ret: eor ret;
        lds_ret: lds ret;
        push3: push push push;
        push3_mov_ldi: push push push mov ldi;
        pop3_ret: pop pop pop ret;
        out_sreg_ret: out_sreg ret;
        out_sreg_pop3_ret: out_sreg pop pop pop ret;
        in_sreg_cli_cpse_rjmp: in_sreg cli cpse rjmp;
        in_sp2_sbiw: in_sp in_sp sbiw;
        in_sreg_cli_out_sp_out_sreg_out_sp: in_sreg cli out_sp out_sreg out_sp;
        // Interrupt handlers, and sleeping until one has run.
        push_ldi_sts_io: push ldi sts_io;
        push_in_sreg_push2: push in_sreg push push;
        pop_reti: pop reti;
        pop2_out_sreg_pop_reti: pop pop out_sreg pop reti;
        bset_sleep: bset sleep;
        cli_lds_and_brmi_bset_sleep: cli lds and brmi bset sleep;
        // The compiler's multiplication and division.
        mul_movw: mul movw;
        mul_add: mul add;
        mul_eor: mul eor;
        mul_add_adc: mul add adc;
        mul_movw_mul_movw: mul movw mul movw;
        mul_add_mul_add: mul add mul add;
        mul_add_mul_add_eor: mul add mul add eor;
        mul_add_adc_eor_adc: mul add adc eor adc;
        adc2_cp_cpc_brcs: adc adc cp cpc brcs;
        adc2_dec_brne: adc adc dec brne;
        adc4_dec_brne: adc adc adc adc dec brne;
        sub_sbc_adc2_dec_brne: sub sbc adc adc dec brne;
        adc4_cp_cpc3_brcs: adc adc adc adc cp cpc cpc cpc brcs;
        // Reading a clock that an interrupt keeps.
        in_sreg_cli_lds4: in_sreg cli lds lds lds lds;
        in_sreg_cli_lds4_in_io: in_sreg cli lds lds lds lds in_io;
        out_sreg_mov3_eor: out_sreg mov mov mov eor;
    }
}

impl Kind {
    /// The length of a single instruction.
    pub const fn words(self) -> usize {
        match self {
            Self::lds
            | Self::lds_guarded
            | Self::lds_io
            | Self::sts
            | Self::sts_io
            | Self::jmp
            | Self::call => 2,
            _ => 1,
        }
    }

    /// Whether it goes to `k` on a flag.
    pub fn is_branch(self) -> bool {
        use Kind::*;
        matches!(self, breq | brne | brcs | brcc | brmi | brpl | brlt | brge | brbs | brbc)
    }
}

/// Runs single instructions for as long as there is a taint to follow.
#[inline(always)]
fn run_watched(running: &mut Running, ops: &[Op], fused: &[Op]) {
    while running.cycle < running.limit && running.cpu.is_watched() {
        let pc = running.pc;
        let op = ops.get(pc).unwrap_or(&ERASED);
        let is_clean = |number: u8| running.cpu.taints.registers.get(number).is_clean();
        if fused.get(pc).is_some_and(|op| op.kind == Kind::countdown)
            && is_clean(op.d)
            && is_clean(op.d + op.r)
        {
            running.skip_turns(op);
        }
        let cpu = &mut *running.cpu;
        // It is run again after the hook, and its taint must move only once.
        if op.kind == Kind::subi_guarded && !cpu.passes_guard(op.guard_number(), cpu.pair(op.d)) {
            running.leave(0, 0, Exit::Hook);
            return;
        }
        let plain = &op.unguarded();
        let may_concern = cpu.taints.registers.may_concern(plain);
        let used = if may_concern { cpu.follow_taint(plain, running.flags.carry as u8) } else { Use::None };
        if let Use::Decides(source) = used {
            running.leave(0, 0, Exit::Decides(source));
            return;
        }
        if let Flow::Leave = run_single(running, op) {
            return;
        }
        if let Use::Stores(address) = used {
            // As if it had trapped: the store is made again, with its taint.
            let cpu = &mut *running.cpu;
            (running.exit, cpu.exit_pc) = (Exit::Store { address, value: cpu.byte(address) }, pc as u32);
            return;
        }
    }
}

impl Cpu {
    /// Runs to an exit, or to an instruction boundary: at the latest, the first at or after the cycle `limit`.
    #[inline]
    pub fn interpret(&mut self, program: &Program, limit: u64) -> Exit {
        if self.is_watched() {
            return self.run_ops::<true>(program, &program.plain, limit);
        }
        if self.is_translated() && self.cycle + MAX_BLOCK_CYCLES < limit {
            return self.stand_in(program, limit);
        }
        if !self.is_translated() && self.cycle + FUSED_CYCLES < limit {
            let began = self.cycle;
            let exit = self.run_ops::<false>(program, &program.fused, limit - FUSED_CYCLES);
            self.heat += self.cycle - began;
            if self.must_leave(exit) {
                return exit;
            }
        }
        self.run_ops::<false>(program, &program.plain, limit)
    }

    /// Runs an instruction that the translation leaves out. Of a countdown, it first passes all turns but the last.
    fn stand_in(&mut self, program: &Program, limit: u64) -> Exit {
        if let Some(op) = program.fused.get(self.pc as usize).filter(|op| op.kind == Kind::countdown) {
            self.with_running(program, limit, |running| running.skip_turns(op));
        }
        if program.has_lost_hooks {
            self.heat += HEAT_PER_STEP;
        }
        self.step(program)
    }

    /// Runs one instruction.
    pub fn step(&mut self, program: &Program) -> Exit {
        self.step_in(program, &program.plain)
    }

    /// Runs one instruction, even if it is hooked.
    pub fn step_past_hook(&mut self, program: &Program) -> Exit {
        self.step_in(program, program.ops())
    }

    fn step_in(&mut self, program: &Program, ops: &[Op]) -> Exit {
        if self.is_watched() {
            self.run_ops::<true>(program, ops, self.cycle + 1)
        } else {
            self.run_ops::<false>(program, ops, self.cycle + 1)
        }
    }

    #[inline(always)]
    pub fn is_watched(&self) -> bool {
        self.taints.registers.any()
    }

    #[inline(always)]
    fn must_leave(&self, exit: Exit) -> bool {
        !matches!(exit, Exit::Boundary) || self.is_interrupted()
    }

    #[inline(never)]
    fn run_ops<const WATCHED: bool>(&mut self, program: &Program, ops: &[Op], limit: u64) -> Exit {
        self.with_running(
            program,
            limit,
            #[inline(always)]
            |running| if WATCHED { run_watched(running, ops, &program.fused) } else { run(running, ops) },
        )
    }

    #[inline(always)]
    fn with_running(&mut self, program: &Program, limit: u64, act: impl FnOnce(&mut Running)) -> Exit {
        let (flags, pc, cycle) = (self.flags, self.pc as usize, self.cycle);
        let mut running =
            Running { cpu: self, flash: &program.flash, flags, pc, cycle, limit, exit: Exit::Boundary };
        act(&mut running);
        let Running { flags, pc, cycle, exit, .. } = running;
        (self.flags, self.pc, self.cycle) = (flags, pc as u32, cycle);
        exit
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_fused_run_outgrows_its_words_or_its_cycles() {
        use Kind::*;
        let cycles = |kind: &Kind| match kind {
            lpm | lpm_inc | elpm => 3,
            lds | sts | ldd | std | ld_inc | ld_dec | st_inc | st_dec | push | pop => 2,
            adiw | sbiw | mul | muls | mulsu | fmul | fmuls | fmulsu => 2,
            _ => 1,
        };
        for (kind, parts) in FUSIONS {
            assert!(parts.iter().rev().skip(1).map(cycles).sum::<u64>() <= FUSED_CYCLES, "{kind:?}");
            assert!(parts.iter().map(|part| part.words()).sum::<usize>() <= WINDOW, "{kind:?}");
        }
    }
}
