package redact

import "strings"

// fewestDigits is the length of the shortest number that is redacted.
const fewestDigits = 7

const (
	currencySign = `[$£¥€₩₪₫₱₴₹₺₽]`
	currency     = `(?:` + currencySign + `|[円元원]|USD|EUR|GBP|JPY|CNY|INR|BRL|RUB|PLN|CHF|SEK|zł|Kč|руб)`
	// ibanStart is a country's code, two check digits and the bank's first four characters.
	ibanStart = `[A-Za-z]{2}[0-9]{2}[` + spaces + `]?(?:[A-Z0-9]{4}|[a-z]{4})`
)

var (
	phoneWords = anyWord(`phone telef teléf téléphon telf mobil movil móvil celular cellulare handy msisdn whatsapp телефон 電話 电话 携帯 手机 전화`)
	// shortPhoneWords count only as whole words: a hotel is no telephone.
	shortPhoneWords = anyWord(`tel tél tlf ph mob cell fax sms call caller contact тел`)

	// manyDigits holds for every text that a step below would change.
	manyDigits = `[0-9](?:(?:[` + joiners + spaces + `()（）+%]+|\\u` + hex + `{4})?[0-9]){6}|[` + otherDigits + `]`

	// keepCodes keeps escapes, UUIDs and digests, in which digits come together by chance.
	keepCodes = step{
		`(<[^<>]*>)|(\\u` + hex + `{4}|%20|` + hex + `{8}(?:-` + hex + `{4}){3}-` + hex + `{12}|` + hex + `{32,})`,
		`\1<=\2>`,
	}

	replaceIBANs = step{
		`(^=?|[^A-Za-z0-9=]|[^<]=)` + ibanStart + shape(`_?X{4}_?XX\d(?:X(?:_?X{4}){0,4}(?:_?\dX{0,2}|X{1,3})?)?`),
		`\1` + Number,
	}

	numberSteps = []step{markWords, replaceAccounts, keepHarmless, separateLongNumbers, replacePhones, replaceLabelledPhones}
)

// shape expands the shorthand in which numbers are described. Inside a word
// only digits and joiners occur, so D can be a wide class, which compiles fast.
var shape = strings.NewReplacer(
	`\d`, `[0-9]`,
	`D`, "[0-9"+wideDigits+"]", // a digit of any script
	`F`, "["+wideDigits+"]", // a digit that is not ASCII
	`X`, `[A-Z0-9]`,
	`_`, `[`+spaces+`]`,
	`~`, `[`+dashes+`]`,
	`J`, `[`+joiners+`]`,
	`G`, `(?:[`+joiners+`]|>[`+spaces+`]<)`, // a plain gap between two groups of digits
	`L`, `(?:[`+joiners+`]|>(?:[`+spaces+dashes+`/]+|`+escapedGap+`)<)?`, // a loose gap, or none
).Replace

const (
	wideDigits = "\u0640-\u1FFF\uA000-\uAFFF０-９\U00010000-\U0003FFFF"
	escapedGap = `<=(?:%20|\\u(?:00[Aa]0|20[012][0-9Ff]))>(?:<=?>)*`
)

// markWords leaves out an amount such as 1 234 567 890 €, which only its end tells from a telephone number.
var markWords = step{
	`(<[^<>]*>|` + shape(`[1-9]\d{0,2}(?:_\d{3}){2,4}(?:,\d\d)?_?`) + currency + `)|` +
		`([0-9` + otherDigits + `]+(?:[` + joiners + `][0-9` + otherDigits + `]+)*)`,
	`\1<\2>`,
}

var replaceAccounts = step{
	shape(`<` + anyOf(
		`(?:[3-9]\d|2[2-7]|FF)DD(?:GD{4}){3,}(?:GD{1,3})?`, // 4111 1111 1111 1111
		`(?:3|F)DDDGD{6}GD{4,5}`,                           // 3782 822463 10005
		`D{16,}|3[47]\d{13}|3[068]\d{12}`,                  // the same without gaps
		`DDD~DD~D{4}`,                                      // 123-45-6789
	) + `>`),
	Number,
}

// keepHarmless marks the last word of what it matches, which keeps it out of any telephone number.
var keepHarmless = func() step {
	const (
		year    = `(?:19[5-9]\d|20[0-3]\d)`
		date    = `(?:(?:[12]|F)DDDJDD?JDD?|DD?JDD?J(?:19|20|FF)DD)`
		decimal = `(?:0|[1-9]\d*)\.\d{1,3}`
		octet   = `(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)`
	)
	words := anyOf(
		date+`(?:J`+date+`|-\d\d-\d\d(?:-\d\d)?)?`,                         // 2024-01-15, 15.01.2024-20.01.2024
		`\d\d?[./]\d\d?[./]\d\d`,                                           // 1/15/24
		year+`[01]\d[0-3]\d(?:-?[0-2]\d[0-5]\d[0-5]\d|-\d{1,4})`,           // 20240115103000
		`1[5-9]\d{8}(?:\d{3})?`,                                            // Unix time
		`(?:1[5-9]|20)\d\d(?:~|/)(?:1[5-9]|20)\d\d`,                        // 1990-1995
		year+`(?:>_(?:~_)?<`+year+`|-0\d{3})`,                              // 2019 2020, INV-2024-0001
		decimal+`(?:~`+decimal+`)?|\d+000~\d+000`,                          // 1234567.89, 10000-20000
		`(?:[1-9]?\d|[1-9]\d{3,})\.\d+|[1-9]\d\d\.\d{5,}`,                  // any other decimal but 555.0123
		`[1-9]\d?(?:\.\d{3}){2,}`,                                          // 1.234.567.890
		`(?:[1-9]?\d\.\d\d?|[1-9]\d\d\.\d)(?:\.\d{1,5}){1,2}(?:-\d{1,4})?`, // 10.0.19045.3803
		octet+`(?:\.`+octet+`){3}(?:/\d\d?)?`,                              // 192.168.100.200
		`97[89]-\d{1,5}-\d{1,7}-\d{1,7}-\d`,                                // ISBN
	)
	labelled := `(?:^|[^A-Za-z])` + anyWord(`revision version build isbn cve`) + `[ :/=-]{1,2}<[0-9.-]{7,}`
	price := currencySign + shape(`<D+(?:\.D+)*`)
	inTime := shape(`>:<\d\d\.\d+|[+-]<[01]\d[03]0> <` + year) // 10:30:05.123456789, +0100 2024
	return step{`(` + anyOf(shape(`<`+words), labelled, price, inTime) + `)>`, `\1!>`}
}()

// separateLongNumbers puts a break after a complete number, so that the next one is not read as its tail.
var separateLongNumbers = step{shape(`<D(?:J?D){9,}>`), `\0<>`}

var replacePhones = step{
	shape(anyOf(
		`(?:[+＋]?<D{1,4}>(?:_|~)?)?[(（][+＋]?<D{1,5}>[)）](?:_|J){0,3}<D(?:LD){5,}>`, // 8 (900) 123-45-67
		`<[0０]D{1,4}>[(（]<D{1,4}>[)）]<D{4}>`,                                       // 03(1234)5678
		`(?:[+＋]_?)?<D(?:LD){8,}>`,                                                 // nine digits or more
		`[+＋]<(?:[1-9]|F)(?:LD){7}>`,                                               // +298 21234
		`<(?:D{4}GD{4}|DD(?:GDD){3}|DDDGDDGDDD)>`,                                  // 2123 4567, 32 12 34 56
		`<(?:(?:[2-9]|F)DD~D{4}|DDD~DD~DD)>`,                                       // 555-0123, 123-45-67
	)),
	Phone,
}

// replaceLabelledPhones takes a short number, or one that looks harmless, if a label or a dialling code precedes it.
var replaceLabelledPhones = func() step {
	label := anyOf(phoneWords+`[A-Za-z]{0,8}`, `(?:^|[^A-Za-z])`+shortPhoneWords) +
		`(?: (?:number|no|me|at|on|is)){0,2}(?:[` + spaces + `.:：=#"は]|<=?>)*`
	return step{
		`(` + label + `)` + shape(`<(?:D(?:LD){6,}|\d{7,}(?:\.0)?!|\d{2,5}\.\d{5,}!)>`) + `|` + shape(anyOf( // Tel: 61234567
			`(?:\+<[1-9]\d{0,2}|<00?[1-9]\d{1,3})>_<\d(?:(?:J|!?>_<)?\d){5,}!`, // +49 1701234567, 0470 12.34.56
			`\+<\d{1,3}\.\d{7,10}!`,                            // +49.7112842222
			`(?:\+<\d{1,3}>_?)?\(<\d{2,4}>\)_?<\d{4,5}J\d{4}!`, // (11) 96123.4567
		)+`>`),
		`\1` + Phone,
	}
}()
