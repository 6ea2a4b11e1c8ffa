use super::*;

#[test]
fn a_register_number_sent_to_a_pcf8574_drives_pins_low() {
    let mut chip = Chip::new("PCF8574");
    assert_eq!(chip.read_at(0x12, 2), [0x12, 0x12]);
    assert_eq!([0, 1].map(|pin| chip.0.drive(pin)), [Drive::Low, Drive::WeakPullUp]);
}

#[test]
fn a_pcf8575_drops_a_lone_byte() {
    let mut chip = Chip::new("PCF8575");
    chip.lower(15);
    assert_eq!(chip.read_at(0x00, 3), [0xff, 0x7f, 0xff]);
    chip.write(&[0x0f, 0xf0, 0x00]);
    assert_eq!(chip.read(2), [0x0f, 0x70]);
}

#[test]
fn int_is_not_latched() {
    let mut chip = Chip::new("PCF8574A");
    chip.lower(4);
    assert_eq!(chip.0.interrupt(0), Drive::Low);
    chip.raise(4);
    assert_eq!(chip.0.interrupt(0), Drive::Floating);
}

#[test]
fn a_write_or_a_read_of_the_port_that_changed_releases_int() {
    let mut chip = Chip::new("PCF8575");
    chip.lower(12);
    chip.read(1);
    assert!(chip.interrupts());
    chip.read(2);
    assert!(!chip.interrupts());
    chip.lower(0);
    chip.write(&[0xff, 0xfe]);
    assert!(!chip.interrupts());
}
